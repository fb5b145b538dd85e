"""A certificate for loopback servers."""

import datetime
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=site.localhost")
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(days=1))
    pem, path = serialization.Encoding.PEM, folder / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def signed_by_a_private_ca(folder, host):
    """A server's context for `host`, which sends no root, and the file of the root that signed it."""
    pem, now = serialization.Encoding.PEM, datetime.datetime.now(datetime.UTC)
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    root_name, name = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("Test root", host))

    def signed(subject, public_key, extension):
        dates = now - datetime.timedelta(hours=1), now + datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(root_name, subject, public_key, x509.random_serial_number(), *dates)
        return builder.add_extension(extension, True).sign(root_key, hashes.SHA256()).public_bytes(pem)

    (root := folder / "ca.pem").write_bytes(
        signed(root_name, root_key.public_key(), x509.BasicConstraints(True, None))
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    names = x509.SubjectAlternativeName([x509.DNSName(host)])
    (path := folder / "server.pem").write_bytes(private + signed(name, key.public_key(), names))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, root
