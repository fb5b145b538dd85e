"""Making Chromium trust the certificates of `--ca-file`.

Chromium has no switch for a further root. `--ignore-certificate-errors-spki-list` only looks like one: it
skips the checks of name and date, and needs the server to send the root. On Linux, Chromium reads the NSS
database in its home folder, so it is given a temporary home. The database is written with the NSS library
that Chromium itself needs, because the `certutil` program is seldom installed.
"""

import atexit
import ctypes
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.certificates import read_certificates

# In certutil's notation: trusted for TLS, as an authority and as a server's own certificate.
_TRUST = b"CP,,"


@cache
def environment_trusting(ca_file: Path) -> dict[str, str | float | bool]:
    """The environment in which to start a browser."""
    certificates = read_certificates(ca_file)
    if sys.platform != "linux":
        print(f"note: on this system the browser trusts {ca_file} only if the system does.", file=sys.stderr)
        return {**os.environ}
    home = Path(tempfile.mkdtemp(prefix="webmcp-crawl-trust-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (database := home / ".pki/nssdb").mkdir(parents=True)
    try:
        _write_database(database, certificates)
    except OSError as error:
        raise UsageError(f"Cannot hand --ca-file to the browser: {error}. Is libnss3 installed?") from None
    # A browser with a window finds the display's key in the real home.
    return {"XAUTHORITY": os.path.expanduser("~/.Xauthority"), **os.environ, "HOME": str(home)}


def _write_database(folder: Path, certificates: list[bytes]) -> None:
    nss, smime = ctypes.CDLL("libnss3.so"), ctypes.CDLL("libsmime3.so")
    nss.PK11_GetInternalKeySlot.restype = smime.CERT_DecodeCertFromPackage.restype = ctypes.c_void_p

    def check(status: int) -> None:
        if status != 0:
            raise OSError(f"NSS reported error {nss.PORT_GetError()}")

    check(nss.NSS_InitReadWrite(b"sql:" + os.fsencode(folder)))
    slot = ctypes.c_void_p(nss.PK11_GetInternalKeySlot())
    # Trust is stored only once the database has a password, which may be empty.
    check(nss.PK11_InitPin(slot, None, b""))
    trust = (ctypes.c_uint * 3)()
    check(nss.CERT_DecodeTrustString(trust, _TRUST))
    for number, der in enumerate(certificates):
        certificate = ctypes.c_void_p(smime.CERT_DecodeCertFromPackage(der, len(der)))
        check(certificate.value is None)
        check(nss.PK11_ImportCert(slot, certificate, ctypes.c_ulong(0), b"ca-file %d" % number, 0))
        check(nss.CERT_ChangeCertTrust(None, certificate, trust))
        nss.CERT_DestroyCertificate(certificate)
    nss.PK11_FreeSlot(slot)
    nss.NSS_Shutdown()
