"""The `[live]` settings: what the user lets an agent do, and where."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from webmcp_crawl.config import values
from webmcp_crawl.config.keys import reject_unknown
from webmcp_crawl.errors import UsageError
from webmcp_crawl.text.origins import OPAQUE, host_of, origin_of

_LONGEST_REPEATED_HOST = 30
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:]+")


class Permission(StrEnum):
    CLICK = "click"
    FILL = "fill"
    CALL = "call"
    EVALUATE = "evaluate"
    STORAGE = "storage"
    NETWORK = "network"
    DOWNLOAD = "download"
    UPLOAD = "upload"

    @property
    def can_be_confirmed(self) -> bool:
        """The rest are too wide to judge from a prompt, so only the settings give them."""
        return self in (Permission.CLICK, Permission.FILL, Permission.CALL)


@dataclass(frozen=True, slots=True)
class SitePattern:
    """A host with its subdomains; a scheme or port narrows it. The host `*` is every site."""

    host: str
    scheme: str | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "SitePattern":
        if text == "*":
            return cls("*")
        bare = text.removeprefix("*.")
        try:
            parts = urlsplit(bare if "://" in bare else f"//{bare}")
            host, port = values.ascii_host(parts.hostname or "").rstrip("."), parts.port
        except ValueError:
            host, port = "", None
        if not _HOST.fullmatch(host) or parts.scheme not in ("", "http", "https") or parts.path.strip("/"):
            raise ValueError(f"sites such as example.com or http://localhost:3000, and {text!r} is not one")
        return cls(host, parts.scheme or None, port or {"http": 80, "https": 443}.get(parts.scheme))

    def covers(self, url: str) -> bool:
        if self.host == "*":
            return True
        if (origin := origin_of(url)) == OPAQUE:
            return False
        parts, host = urlsplit(origin), host_of(origin)
        return (
            (host == self.host or host.endswith(f".{self.host}"))
            and self.scheme in (None, parts.scheme)
            and self.port in (None, parts.port or (443 if parts.scheme == "https" else 80))
        )


@dataclass(frozen=True, slots=True)
class Grant:
    site: SitePattern
    allow: frozenset[Permission]
    # Narrows `call` to these tools.
    tools: frozenset[str] | None = None

    def gives(self, permission: Permission, url: str, tool: str | None) -> bool:
        named = permission is not Permission.CALL or self.tools is None or tool in self.tools
        return permission in self.allow and named and self.site.covers(url)


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    # None is every site; an empty list is none.
    allowed_sites: tuple[SitePattern, ...] | None = None
    always_on: tuple[SitePattern, ...] = ()
    grants: tuple[Grant, ...] = ()
    audit_log: Path = field(
        default_factory=lambda: platformdirs.user_state_path("webmcp-crawl", appauthor=False) / "audit.jsonl"
    )
    # The only folder that uploads come from and downloads go to.
    files: Path | None = None
    max_output: int = 40_000

    def allows_site(self, url: str) -> bool:
        return self.allowed_sites is None or any(site.covers(url) for site in self.allowed_sites)

    def gives(self, permission: Permission, url: str, tool: str | None = None) -> bool:
        return any(grant.gives(permission, url, tool) for grant in self.grants)

    def names(self, url: str) -> bool:
        """Whether the user wrote this site down, as opposed to covering it with `*`."""
        written = (*(self.allowed_sites or ()), *self.always_on, *(grant.site for grant in self.grants))
        return any(site.host != "*" and site.covers(url) for site in written)


def grant_advice(permission: Permission, url: str) -> str:
    """The lines of settings that would allow a refused action."""
    site = "*" if (origin := origin_of(url)) == OPAQUE else origin
    # This goes to the agent as our own words, and a long host name can be a sentence.
    site = site if len(host_of(url)) <= _LONGEST_REPEATED_HOST else "SITE"
    return (
        f'The user can add the grant "{permission}" to the settings: '
        f'[[live.grants]] site = "{site}", allow = ["{permission}"].'
    )


def read_policy(table: Mapping[str, Any]) -> Policy:
    readers = {
        "allowed_sites": _sites,
        "always_on": _sites,
        "grants": lambda value: tuple(map(_grant, values.tables(value))),
        "audit_log": _absolute_path,
        "files": _absolute_path,
        "max_output": values.count(200),
    }
    written = {key.replace("-", "_"): value for key, value in table.items()}
    reject_unknown(written, readers, "[live]")
    settings: dict[str, Any] = {}
    for key, value in written.items():
        try:
            settings[key] = readers[key](value)
        except ValueError as error:
            raise UsageError(f"[live] {key} must be {error}.") from None
    policy = Policy(**settings)
    moves_files = any(grant.allow & {Permission.DOWNLOAD, Permission.UPLOAD} for grant in policy.grants)
    if moves_files and not (policy.files and policy.files.is_dir()):
        raise UsageError('A download or upload grant needs an existing folder: set [live] files = "~/DIR".')
    return policy


def _sites(value: object) -> tuple[SitePattern, ...]:
    return tuple(map(SitePattern.parse, values.words(value)))


def _absolute_path(value: object) -> Path:
    if not (path := values.path(value)).is_absolute():
        raise ValueError("an absolute path, because the MCP client chooses the working folder")
    return path


def _grant(table: Mapping[str, Any]) -> Grant:
    reject_unknown(table, ("site", "allow", "tools"), "[[live.grants]]")
    if not isinstance(table.get("site"), str) or not table.get("allow"):
        raise ValueError('tables that each have site = "example.com" and allow = ["click", ...]')
    allow = values.words(table["allow"])
    reject_unknown(allow, [str(name) for name in Permission], "[[live.grants]] allow", "permission")
    tools = frozenset(values.words(table["tools"])) if "tools" in table else None
    return Grant(SitePattern.parse(table["site"].strip()), frozenset(map(Permission, allow)), tools)
