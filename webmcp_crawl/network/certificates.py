"""Reading `--ca-file`."""

from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.decoding import decode


def read_certificates(file: Path) -> list[bytes]:
    """Each certificate of a PEM file, in DER."""
    try:
        certificates = x509.load_pem_x509_certificates(decode(file.read_bytes()).encode())
    except OSError as error:
        raise UsageError(f"Cannot read --ca-file {file}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise UsageError(
            f"--ca-file {file} must hold PEM certificates, each from BEGIN CERTIFICATE to END CERTIFICATE. "
            "Convert a binary one with `openssl x509 -inform der -in FILE -out ca.pem`."
        ) from None
    return [certificate.public_bytes(Encoding.DER) for certificate in certificates]
