"""Credentials for scanning behind a login: sent to the listed site alone, and kept out of the run."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.decoding import decode
from webmcp_crawl.text.origins import host_of, is_loopback, origin_of, same_site

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
# Shorter values, such as a language or a theme, are ordinary words that a tool may well contain.
_SHORTEST_SECRET = 8
_TOKEN = re.compile(r"(?![A-Za-z]{1,12}$|https?:)[\w.~+/=%:|$*!-]+", re.ASCII)


def may_carry_credentials(url: str, listed: str) -> bool:
    """Whether a request may carry the credentials that the user gave for the URL `listed`.

    They stay within its site, and on loopback with its port, since another port is another program.
    They travel unencrypted only to the very origin that the user wrote with `http://`.
    """
    if not url.startswith("https://"):
        return listed.startswith("http://") and origin_of(url) == origin_of(listed)
    return same_site(url, listed) and (
        not is_loopback(host_of(listed)) or urlsplit(url).port == urlsplit(listed).port
    )


@dataclass(frozen=True, slots=True, repr=False)
class Login:
    headers: dict[str, str] = field(default_factory=dict)
    # Playwright's storage state: `cookies` and `origins`.
    state: dict[str, Any] | None = None

    @classmethod
    def read(cls, headers: Iterable[str], storage_state: Path | None) -> "Login":
        return cls(dict(map(_header, headers)), _state(storage_state) if storage_state else None)

    def headers_for(self, url: str, listed: str) -> dict[str, str]:
        return self.headers if self.headers and may_carry_credentials(url, listed) else {}

    def state_for(self, url: str, listed: str) -> dict[str, Any] | None:
        """The cookies and storage for the page at `url`. A saved state holds those of every site visited."""
        if self.state is None or not may_carry_credentials(url, listed):
            return None
        # The browser sends cookies by itself, and only `secure` keeps one from following a redirect to http.
        encrypted = {"secure": True} if listed.startswith("https://") else {}
        cookies = [c | encrypted for c in self.state.get("cookies", ()) if same_site(_cookie_url(c), listed)]
        return {
            "cookies": cookies,
            "origins": [o for o in self.state.get("origins", ()) if same_site(o["origin"], listed)],
        }

    def secrets(self) -> list[str]:
        """Every value that a page might echo, longest first."""
        state = self.state or {}
        values = [cookie["value"] for cookie in state.get("cookies", ())]
        values += [
            item["value"] for origin in state.get("origins", ()) for item in origin.get("localStorage", ())
        ]
        values += self.headers.values()
        # The token in `Bearer x`, in `a=x; b=y`, and in a stored JSON object.
        pieces = {piece for value in self.headers.values() for piece in re.split(r"[\s;=]+", value)}
        pieces |= {piece for value in values for piece in re.findall(r'"([\w.~+/=-]{20,})"', value)}
        forms = {
            form for value in {*values, *pieces} for form in (value, quote(value, safe=""), unquote(value))
        }
        return sorted((form for form in forms if len(form) >= _SHORTEST_SECRET), key=len, reverse=True)

    def tokens(self) -> list[str]:
        """The secrets without the words and data that an app stores, which it also shows for good reason."""
        given = Login(self.headers).secrets()
        return [each for each in self.secrets() if each in given or _TOKEN.fullmatch(each)]


def _cookie_url(cookie: dict[str, Any]) -> str:
    return str(cookie.get("url") or f"http://{cookie['domain'].lstrip('.')}")


def _header(text: str) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in text.partition(":"))
    if not colon or not _HEADER_NAME.fullmatch(name) or not value.isprintable():
        # The text itself is not repeated: it is probably a secret.
        raise UsageError(
            "--header takes a name, a colon and a value on one line: --header 'Authorization: Bearer …'."
        )
    return name, value


def _state(path: Path) -> dict[str, Any]:
    how = "Save one with `playwright codegen --save-storage FILE URL`."
    try:
        state: dict[str, Any] = json.loads(decode(path.read_bytes()))
        if not state.keys() & {"cookies", "origins"}:
            raise KeyError("cookies")
        login = Login(state=state)
        login.state_for("http://localhost", "http://localhost"), login.secrets()
    except OSError as error:
        raise UsageError(f"Cannot read --storage-state {path}: {error.strerror}. {how}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"{path} is not a storage state: JSON with `cookies` and `origins`. {how}") from None
    return state
