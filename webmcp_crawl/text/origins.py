"""Origins and sites, as a browser draws their borders."""

import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

import tldextract

OPAQUE = "null"
_DEFAULT_PORTS = {"http": 80, "https": 443}
# The bundled suffix list only: never the network, never a cache on disk.
_suffixes = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def host_of(url: str) -> str:
    """The lower-case host of a URL or origin; empty if it has none."""
    try:
        return (urlsplit(url.removeprefix("blob:")).hostname or "").rstrip(".")
    except ValueError:
        return ""


def origin_of(url: str) -> str:
    """`scheme://host[:port]`, or "null" for anything but an http or https URL."""
    try:
        parts = urlsplit(url.removeprefix("blob:"))
        host, port = parts.hostname, parts.port
    except ValueError:
        return OPAQUE
    if parts.scheme not in _DEFAULT_PORTS or not host:
        return OPAQUE
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def is_loopback(host: str) -> bool:
    if host == "localhost" or host.endswith(".localhost"):
        return True
    if not host[:1].isdigit() and ":" not in host:
        return False
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def site_of(url: str) -> str:
    """The registrable domain of a URL or origin. An address, and each `NAME.localhost`, is its own site."""
    return _site_of_host(host_of(url))


@lru_cache(maxsize=4096)
def _site_of_host(host: str) -> str:
    if ":" in host or host.rpartition(".")[2].isdigit():
        return host
    parts = _suffixes(host)
    if not parts.suffix:
        return ".".join(host.split(".")[-2:])
    return parts.top_domain_under_public_suffix or host


def same_site(first: str, second: str) -> bool:
    site = site_of(first)
    return bool(site) and site == site_of(second)
