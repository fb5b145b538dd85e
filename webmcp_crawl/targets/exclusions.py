"""Sites that asked not to be visited."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.formats import read_list
from webmcp_crawl.targets.input_file import InputFile
from webmcp_crawl.targets.lists import quoted
from webmcp_crawl.targets.rows import ListedSite, attempt
from webmcp_crawl.targets.target import Target
from webmcp_crawl.targets.urls import MAX_URL_LENGTH, normalize_url


class Exclusions:
    """An opt-out list, in any format that a site list may have.

    An entry covers its host with or without `www.`, and every subdomain, under both schemes. A port or a
    path narrows it to that port, or to that path and those below.
    """

    def __init__(self, file: str | Path | None) -> None:
        self._scopes: dict[str, list[tuple[int | None, str]]] = {}
        if file is None:
            return
        source = InputFile(file)
        for entry in read_list(source, None, _parse):
            if isinstance(entry, ListedSite):
                self._add(entry, source.name)

    def _add(self, entry: ListedSite, name: str) -> None:
        try:
            parts = urlsplit(entry.target(_parse).url)
        except ValueError as error:
            # Going on would visit a site whose owner said no.
            raise UsageError(
                f"{name}, line {entry.line}: cannot exclude {quoted(entry.text)}: {error}. "
                "Correct that line, or start it with #."
            ) from None
        host = parts.hostname or ""
        host = host.removeprefix("www.") if host.count(".") > 1 else host
        self._scopes.setdefault(host, []).append((parts.port, parts.path.rstrip("/") + "/"))

    def covers(self, url: str) -> bool:
        if not self._scopes:
            return False
        target = attempt(normalize_url, url[:MAX_URL_LENGTH].replace(" ", "+"))
        if target is None:
            return False
        parts = urlsplit(target.url)
        labels = (parts.hostname or "").split(".")
        return any(
            port in (None, parts.port) and f"{parts.path}/".startswith(path)
            for start in range(len(labels))
            for port, path in self._scopes.get(".".join(labels[start:]), ())
        )


def _parse(text: str) -> Target:
    """Opt-outs are often written `*.example.com`, `.example.com` or `example.com/*`."""
    return normalize_url(re.sub(r"(^|://)\*?\.", r"\1", text.strip()).removesuffix("*"))
