"""Where an alert points. GitHub refuses a whole upload for one URI that is empty or has a scheme."""

from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from webmcp_crawl.records.tool import Source
from webmcp_crawl.text.origins import OPAQUE, host_of, origin_of


def location(source: Source | None, page: str, root: Path | None) -> dict[str, Any]:
    """The place in the checkout; else in what was served, as `host/path`; else the top of the page."""
    if source and source.file:
        file = (_folder_in_repository(root) / source.file).as_posix() if root else source.file
        uri, line, column = _encoded(file), source.file_line, source.file_column
    elif source and (_is_served(source.url) or not _is_served(page)):
        uri, line, column = _uri(source.url, root), source.line, source.column
    else:
        uri, line, column = _uri(page, root), None, None
    region = {"startLine": max(1, line or 1)} | ({"startColumn": max(1, column)} if line and column else {})
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


@lru_cache(maxsize=8)
def _repository(folder: Path) -> Path:
    """GitHub reads every path from the top of the repository, also when a monorepo's package was scanned."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def _folder_in_repository(root: Path) -> Path:
    return root.resolve().relative_to(_repository(root.resolve()))


def _is_served(url: str) -> bool:
    return origin_of(url) != OPAQUE and not url.startswith("blob:")


def _uri(url: str, root: Path | None) -> str:
    if _is_served(url):
        return _encoded(f"{host_of(url)}/{unquote(urlsplit(url).path)}")
    # What `lint` read from a file.
    file = Path(unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
    try:
        return _encoded(file.resolve().relative_to(_repository((root or Path()).resolve())).as_posix())
    except (ValueError, OSError, RuntimeError):
        return _encoded(file.name if file.is_absolute() else file.as_posix())


def _encoded(path: str) -> str:
    segments = [segment for segment in path[:1000].split("/") if segment not in ("", ".", "..")]
    return quote("/".join(segments), errors="replace") or "unknown"
