"""Which certificates the crawler's own downloads trust."""

import ssl
from functools import cached_property
from pathlib import Path
from typing import Any

import certifi
from OpenSSL import crypto
from twisted.internet.ssl import Certificate, optionsForClientTLS, trustRootFromCertificates
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from webmcp_crawl.network.certificates import read_certificates


def client_context(ca_file: Path | None, *, check: bool = True) -> ssl.SSLContext:
    """Trusts the system's roots, Mozilla's and those of `--ca-file`."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(cadata=b"".join(read_certificates(ca_file)))
    if not check:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@implementer(IPolicyForHTTPS)
class TrustedRoots:
    """Checks certificates against the system's roots, Mozilla's and those of `--ca-file`.

    Scrapy can check against the system's alone. A slim container has none, while its browser brings its own.
    """

    def __init__(self, ca_file: Path | None) -> None:
        self._extra = read_certificates(ca_file) if ca_file else []

    @cached_property
    def _roots(self) -> Any:
        roots = [*client_context(None).get_ca_certs(binary_form=True), *self._extra]
        parsed = (crypto.load_certificate(crypto.FILETYPE_ASN1, root) for root in roots)
        return trustRootFromCertificates(list(map(Certificate, parsed)))  # type: ignore[no-untyped-call]

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        return optionsForClientTLS(hostname.decode("ascii"), trustRoot=self._roots)
