"""The signs in a document, and the files that it names. Only the few tags that can matter are parsed."""

import base64
import codecs
import re
import time
from collections.abc import Iterator
from html import unescape
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from webmcp_crawl.capture.content import Content
from webmcp_crawl.capture.origin_trial import origin_trial
from webmcp_crawl.code import signs
from webmcp_crawl.code.markup import Tag, tags
from webmcp_crawl.screen.reading import LEADS_ON, FileReading, Objection
from webmcp_crawl.screen.references import navigates, read_code, resolve
from webmcp_crawl.text.origins import origin_of

# Whatever is left open runs to the end of the file, so that no text is searched twice.
_COMMENT = rb"!--(?:[^-]++|-(?!->))*+"
_ATTRIBUTES = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+>?"""
_LOADING_TAG = re.compile(
    rb"<(?:%b|(script(?=[\s>])%b)((?:[^<]++|<(?!/script))*+)|(?:i?frame|object|embed|base|link|meta)\s%b)"
    % (_COMMENT, _ATTRIBUTES, _ATTRIBUTES),
    re.IGNORECASE,
)
# Most links and meta tags load nothing, and most scripts are inline.
_LOADS = re.compile(
    rb"<(?:i?frame|object|embed|base)|src|preload|prefetch|http-equiv|importmap", re.IGNORECASE
)
_MAPPED = re.compile(rb""":\s*"([^"\s]*[^"\s/])\"""")
_UNSHOWN = b"|".join(
    rb"%b\b(?:[^<]++|<(?!/%b))*+" % (name, name) for name in b"script style noscript template title".split()
)
_TEXT = re.compile(rb"(?:\s*+<(?:%b(?:-->)?|%b|[^>]*+>?))*+([^<]*+)" % (_COMMENT, _UNSHOWN), re.IGNORECASE)
_TITLE = re.compile(rb"<title[^<>]*+>([^<]{0,300})", re.IGNORECASE)
_MOST_TAGS = 10_000
_MOST_NESTED = 3
# As the capture has it: only a page with this few tags and characters can be a wall.
_WALL_TAGS, _WALL_TEXT = 800, 1000
_BARE_TEXT = 300
_MOST_LINKS = 5000


def in_utf8(data: bytes) -> bytes:
    """Every other encoding of the web writes the signs as ASCII does."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16", "replace").encode() if wide else data


def objection_in_headers(url: str, headers: dict[str, str]) -> Objection | None:
    if signs.delegates_tools(headers.get("permissions-policy")):
        return "sign", "has a policy that grants tools"
    return _trial(url, headers.get("origin-trial", "")) or _refresh(headers.get("refresh", ""))


class ScreenedDocument(NamedTuple):
    reading: FileReading
    content: Content
    links: tuple[str, ...] = ()


def read_document(url: str, data: bytes, *, links: bool = False) -> ScreenedDocument:
    data = in_utf8(data)
    text = _short_text(data)
    reading = FileReading(len(data), base=url, bare=text is not None and len(text) < _BARE_TEXT)
    reading.navigates = reading.bare and navigates(data)
    _read_markup(data, reading, _MOST_NESTED)
    return ScreenedDocument(reading, _content(data, text), tuple(_links(reading.base, data)) if links else ())


def _short_text(data: bytes) -> str | None:
    """The text of a page that has little, as a wall or a redirect has; None for any other."""
    if data.count(b"<") > _WALL_TAGS:
        return None
    runs, size = [], 0
    for run in _TEXT.finditer(data):
        runs.append(run[1])
        if (size := size + len(run[1].strip())) > 3 * _WALL_TEXT:
            return None
    return " ".join(unescape(b" ".join(runs).decode(errors="replace")).split())


def _content(data: bytes, text: str | None) -> Content:
    """As much as `walls.judge_content` needs."""
    if text is None or len(text) >= _WALL_TEXT:
        return Content(asks_password=b'type="password"' in data)
    title, found = _TITLE.search(data), list(tags(data))
    return Content(
        title=unescape(title[1].decode(errors="replace")).strip() if title else "",
        text=text,
        embeds=tuple(filter(None, (tag.get("src") or tag.get("action") for tag in found))),
        ids=tuple(filter(None, (tag.get("id") for tag in found))),
        asks_password=any(tag.get("type").lower() == "password" for tag in found),
    )


def _links(base: str, data: bytes) -> Iterator[str]:
    """Without their fragments: a hash route runs the very code that has been read."""
    anchors = (tag for tag in tags(data) if tag.name in ("a", "area") and "download" not in tag.attributes)
    for tag in islice(anchors, _MOST_LINKS):
        if tag.get("href") and (url := resolve(base, tag.get("href"))):
            yield url


def _trial(url: str, tokens: str) -> Objection | None:
    carried = tokens and origin_trial(tokens.split(","), origin_of(url), time.time()) != "missing"
    return ("sign", "has an origin-trial token for WebMCP") if carried else None


def _refresh(instruction: str) -> Objection | None:
    """A number alone only loads the same page again."""
    return LEADS_ON if instruction.strip(" 0123456789.;,") else None


def _read_markup(data: bytes, reading: FileReading, depth: int) -> None:
    rest: list[bytes] = []
    at = 0
    for count, match in enumerate(_LOADING_TAG.finditer(data)):
        start, end = match.start(), match.end(1) if match[1] else match.end()
        if count > _MOST_TAGS:
            reading.objection = "budget", "has too many tags"
            return
        written = data[start:end]
        if written.startswith(b"<!") or _LOADS.search(written):
            tag = next(tags(written), None)
            # What is not understood here stays, for the search to find a sign or a file's name in it.
            if (tag is None or _read_tag(tag, match[2], reading, depth)) and not signs.mentions(written):
                rest.append(data[at:start])
                at = end
    read_code(reading.base, b"".join([*rest, data[at:]]), reading)


def _read_tag(tag: Tag, content: bytes | None, reading: FileReading, depth: int) -> bool:
    """Returns whether the tag has nothing more to say."""
    source, equivalent = (tag.get("src") or tag.get("data")).strip(), tag.get("http-equiv").lower()
    if tag.name == "base":
        reading.base = resolve(reading.base, tag.get("href")) or reading.base
    elif tag.name == "script" and tag.get("type") == "importmap":
        targets = (each.decode(errors="replace") for each in _MAPPED.findall(content or b""))
        reading.guesses += filter(None, (resolve(reading.base, target) for target in targets))
    elif tag.name == "script" and source.startswith("data:"):
        read_code(reading.base, _data(source), reading)
    elif tag.name == "script" and source and (url := resolve(reading.base, source)):
        if "nomodule" not in tag.attributes:
            reading.scripts.append(url)
        return not any(name.startswith(("data-", "on")) for name in tag.attributes)
    elif tag.name == "link" and (tag.get("rel") == "modulepreload" or tag.get("as") == "script"):
        reading.guesses += filter(None, [resolve(reading.base, tag.get("href"))])
        return True
    elif equivalent == "origin-trial":
        reading.objection = _trial(reading.base, tag.get("content")) or reading.objection
    elif equivalent == "refresh":
        reading.objection = reading.objection or _refresh(tag.get("content"))
    elif signs.delegates_tools(tag.get("allow")):
        reading.objection = "sign", "lets a frame have tools"
    elif tag.get("srcdoc") and depth:
        _read_markup(tag.get("srcdoc").encode(), reading, depth - 1)
    elif source and tag.name != "script" and (url := resolve(reading.base, source)):
        reading.frames.append(url)
    return False


def _data(url: str) -> bytes:
    kind, _, payload = url.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return base64.b64decode(data + b"==") if kind.endswith(";base64") else data
    except ValueError:
        return data
