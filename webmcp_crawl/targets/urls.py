"""What a person typed, as the URL that a browser would open."""

import re
import unicodedata
from urllib.parse import quote

import ada_url

from webmcp_crawl.targets.target import Target

MAX_URL_LENGTH = 8192

_DEFAULT_PORTS = {"http": 80, "https": 443}
# Spaces, and the invisible marks that come along when text is copied from a page or a chat.
_PADDING = " \t\r\n\f\v\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202a\u202c\u202f\u2060\u3000\ufeff"
# `="text"` is how exports keep a spreadsheet from reinterpreting a cell.
_WRAPPERS = (('"', '"'), ("'", "'"), ("<", ">"), ("“", "”"), ("‘", "’"), ("`", "`"), ('="', '"'), ("'", ""))
_LABEL = r"(?!-)[a-z0-9_-]{1,63}(?<!-)"
_PLAIN_DOMAIN = re.compile(rf"(?:{_LABEL}\.)+[a-z]{{2,63}}")
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*" + _LABEL)
_TOP_LEVEL = re.compile(r"[a-z]{2,}|xn--.+")
_SCHEME = re.compile(r"([a-z][a-z0-9+-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_PARTS = re.compile(r"([^/\\?#]*)([^?#]*)(\?[^#]*)?(#.*)?")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(?::(.*))?")
_UNTYPABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
_SPACE = re.compile(r"\s")
_URL_SAFE = "%/:@!$&'()*+,;=?#[]|~"
# These lead to the top of the page, or to the route that an app shows with no fragment at all.
_NO_ROUTE = ("#", "#top", "#/", "#!")
# These match up to the last `@`, since a typed password may hold any character.
_AFTER_SCHEME = re.compile(r"(?<=//).*@", re.DOTALL)
_WITHOUT_SCHEME = re.compile(r"[^\s,;|:]*:(?!//).*@", re.DOTALL)


def listed_url(text: str) -> Target:
    """The target for a URL that the user wrote. Its fragment may be an app's route, whatever its shape."""
    return normalize_url(text, any_route=True)


def normalize_url(text: str, *, any_route: bool = False) -> Target:
    """The target for a URL or bare domain, less any credentials. A ValueError says why there is none.

    A fragment is kept if it begins as routes do, with `#/` or `#!`, or with `any_route`.
    """
    if len(text) <= 253 and _PLAIN_DOMAIN.fullmatch(text):
        return _bare(text, "/")
    text = _unwrap(text)
    _check_characters(text)
    scheme, rest = _split_scheme(text)
    parts = _PARTS.fullmatch(rest)
    assert parts is not None
    authority, path, query, fragment = parts.groups("")
    user, at, authority = authority.rpartition("@")
    if at and not scheme and ":" not in user:
        raise ValueError("an email address, not a site")
    host, port = _host_and_port(authority)
    if not scheme and port is None and not _is_domain_or_address(host):
        raise ValueError("not a URL or a domain")
    # What follows `:~:` tells the browser which text to scroll to, and the page never sees it.
    route = fragment.partition(":~:")[0]
    if route in _NO_ROUTE or not (any_route or route.startswith(("#/", "#!"))):
        route = ""
    # The query is not left to ada, which writes `'` as %27: earlier runs stored it as it was typed.
    path = ada_url.URL(f"http://host{path}").pathname
    tail = quote(path, _URL_SAFE) + quote(query + route, _URL_SAFE + "{}^`\\")
    if not scheme and port is None:
        return _bare(host, tail)
    if not scheme and port not in _DEFAULT_PORTS.values():
        return _bare(host, f":{port}{tail}")
    scheme = scheme or ("http" if port == 80 else "https")
    return Target(f"{scheme}://{host}{'' if port in (None, _DEFAULT_PORTS[scheme]) else f':{port}'}{tail}")


def has_credentials(text: str) -> bool:
    """Whether a text that `normalize_url` accepts names a user."""
    return "@" in text and "@" in re.split(r"[/\\?#]", _split_scheme(_unwrap(text))[1], maxsplit=1)[0]


def hide_credentials(text: str) -> str:
    """Any text, even a malformed URL, without what may be a user name and password."""
    before, at, after = text.rpartition("@")
    if not at:
        return text
    return _WITHOUT_SCHEME.sub("***@", _AFTER_SCHEME.sub("***@", f"{before[:400]}@{after[:400]}"))


def _unwrap(text: str) -> str:
    text = text.strip(_PADDING)
    for opening, closing in _WRAPPERS:
        if text.startswith(opening) and text.endswith(closing):
            return text.removeprefix(opening).removesuffix(closing).strip(_PADDING)
    return text


def _check_characters(text: str) -> None:
    if not text:
        raise ValueError("no URL")
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"longer than {MAX_URL_LENGTH} characters")
    if _SPACE.search(text):
        raise ValueError("a URL has no spaces (write %20)" if "://" in text else "not a URL or a domain")
    if _UNTYPABLE.search(text):
        raise ValueError("has a control character, or a letter in another encoding than the rest of its file")


def _split_scheme(text: str) -> tuple[str, str]:
    """The scheme, empty if none was written, and what follows its slashes."""
    match = _SCHEME.match(text)
    if not match:
        return "", text.removeprefix("//")
    scheme, rest = match[1].lower(), text[match.end() :]
    if scheme in _DEFAULT_PORTS:
        if rest.startswith("///"):
            raise ValueError("no host")
        return scheme, rest.lstrip("/\\")
    if "@" in rest.partition("/")[0] and scheme not in ("mailto", "sip", "xmpp", "javascript", "data"):
        return "", text  # user:password@host
    if scheme == "localhost":
        return "", text
    raise ValueError("only http and https can be scanned")


def _host_and_port(authority: str) -> tuple[str, int | None]:
    parts = _HOST_AND_PORT.fullmatch(authority)
    assert parts is not None
    host, port = parts.groups("")
    if port and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise ValueError("the port is not a number from 1 to 65535")
    return _normalize_host(host), int(port) if port else None


def _normalize_host(host: str) -> str:
    if not host:
        raise ValueError("no host")
    if host.startswith("*."):
        raise ValueError("a wildcard names no one site")
    try:
        parsed = ada_url.URL(f"http://{host}/").hostname.removesuffix(".")
    except ValueError:
        raise ValueError("not a valid host name or address") from None
    if parsed.startswith("["):
        return parsed
    # Browsers read `12.5` and `0x7f.1` as addresses, but in a list such a cell is seldom meant as one.
    if _is_address(parsed) and parsed != unicodedata.normalize("NFKC", host).removesuffix("."):
        raise ValueError("not a valid host name or address")
    if len(parsed) > 253 or parsed.startswith("-") or not _HOST.fullmatch(parsed):
        raise ValueError("not a valid host name")
    return parsed


def _is_address(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


def _is_domain_or_address(host: str) -> bool:
    name, _, top_level = host.rpartition(".")
    return host == "localhost" or _is_address(host) or bool(name and _TOP_LEVEL.fullmatch(top_level))


def _bare(host: str, tail: str) -> Target:
    place = host + tail
    if host.startswith("www.") or "." not in host or _is_address(host):
        return Target(f"https://{place}", (f"http://{place}",))
    return Target(f"https://{place}", (f"https://www.{place}", f"http://{place}", f"http://www.{place}"))
