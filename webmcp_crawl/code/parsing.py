"""From bytes to a Module."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from webmcp_crawl.code.chunks import ChunkLinks
from webmcp_crawl.code.limits import MAX_BYTES, MODULE_SECONDS, Deadline, PastLimit
from webmcp_crawl.code.markup import Tag, tags
from webmcp_crawl.code.module import Chunk, Kind, Module, ScriptRange
from webmcp_crawl.code.program import Program, View, resolve_url
from webmcp_crawl.code.syntax import Grammar
from webmcp_crawl.text.decoding import NotText, decode

_TEMPLATES = "php erb cshtml razor jsp liquid njk hbs ejs twig jinja j2 tmpl gohtml heex"
# The kind of each suffix that a file worth reading has.
KINDS: dict[str, Kind] = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".json": "json",
    **dict.fromkeys((".html", ".htm", ".xhtml", *(f".{name}" for name in _TEMPLATES.split())), "html"),
    **dict.fromkeys((".vue", ".svelte", ".astro", ".mdx"), "component"),
}
_SCRIPT_TYPE = re.compile(r"|module|(text|application)/(x-)?(java|ecma|type)script.*|text/(babel|jsx)")
_FRONT_MATTER = re.compile(rb"\s*---\r?\n(.*?)\n---", re.DOTALL)
_MAPPED = re.compile(rb""""((?:\.{0,2}/|https?://)[^"\s]*[^"\s/])"\s*[,}]""")


def parse(url: str, data: bytes, kind: Kind | None = None) -> Module:
    """Reads a script, source file or document in UTF-8. It never raises: past a limit, `unread` says so.

    For a file of a source tree, `url` is its relative POSIX path, and nothing is listed to be fetched.
    Without `kind`, a file goes by its suffix, and what was served by whether it starts as markup.
    """
    module = Module(url, kind or "javascript", data)
    module = replace(module, kind=kind or _kind(module))
    if len(data) > MAX_BYTES:
        return replace(module, data=b"", unread=f"is larger than {MAX_BYTES >> 20} MiB")
    deadline = Deadline(MODULE_SECONDS)
    try:
        found = list(_script_tags(module, deadline))
    except PastLimit as limit:
        return replace(module, unread=str(limit))
    module = replace(module, scripts=tuple(_spans(module, found)))
    return _with_links(module, found, deadline) if module.is_served and module.kind != "json" else module


def parse_file(top: Path, name: str) -> Module:
    """Reads a file of a source tree, in whichever encoding it was saved."""
    try:
        with (top / name).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        return parse(name, data if len(data) > MAX_BYTES else decode(data, strict=False).encode())
    except OSError as error:
        return Module(name, "javascript", b"", unread=f"cannot be opened ({error.strerror})")
    except NotText as error:
        return Module(name, "javascript", b"", unread=str(error))


def _kind(module: Module) -> Kind:
    path = re.split(r"[?#]", module.url)[0] if module.is_served else module.url
    by_suffix = KINDS.get("." + path.rpartition(".")[2].lower())
    if by_suffix and not module.is_served:
        return by_suffix
    if module.data[:1024].lstrip().startswith(b"<"):
        return "html"
    # A development server compiles `App.vue` or `main.ts`, and serves JavaScript under that name.
    return (
        by_suffix
        if by_suffix in ("json", "typescript", "tsx") or (path.endswith(".html") and by_suffix)
        else "javascript"
    )


def _script_tags(module: Module, deadline: Deadline) -> Iterator[Tag]:
    if module.kind in ("html", "component"):
        for count, tag in enumerate(tags(module.data, component=module.kind == "component")):
            if count % 256 == 0:
                deadline.check()
            if tag.name in ("script", "base", "link"):
                yield tag


def _spans(module: Module, found: list[Tag]) -> Iterator[ScriptRange]:
    if module.kind in ("javascript", "typescript", "tsx", "json"):
        yield ScriptRange(0, len(module.data), "javascript" if module.kind == "json" else module.kind)
    if module.kind == "component" and (front := _FRONT_MATTER.match(module.data)):
        yield ScriptRange(*front.span(1), "typescript")
    for tag in found:
        if _is_script(tag) and module.data[slice(*tag.content)].strip():
            typed = module.kind == "component" and tag.get("lang") != "jsx"
            grammar: Grammar = "tsx" if tag.get("lang") == "tsx" else "typescript" if typed else "javascript"
            yield ScriptRange(*tag.content, grammar)


def _is_script(tag: Tag) -> bool:
    return tag.name == "script" and _SCRIPT_TYPE.fullmatch(tag.get("type").strip().lower()) is not None


def _with_links(module: Module, found: list[Tag], deadline: Deadline) -> Module:
    base = next((tag.get("href") for tag in found if tag.name == "base" and tag.get("href")), "")
    base_url = resolve_url(module.url, base) or module.url
    links = ChunkLinks(View(Program([module]), deadline), module, base_url)
    unread = None
    try:
        for tag in found:
            if _is_script(tag) and tag.get("src").strip() and "nomodule" not in tag.attributes:
                links.add(tag.get("src").strip(), static=True)
            elif tag.name == "link" and tag.get("rel") == "modulepreload" and tag.get("href"):
                links.add(tag.get("href"), certain=False)
            elif tag.name == "script" and tag.get("type") == "importmap":
                for target in _MAPPED.findall(module.data, *tag.content):
                    links.add(target.decode(errors="replace"), certain=False)
        for span in module.scripts:
            deadline.check()
            links.read(span)
    except PastLimit as limit:
        unread = str(limit)
    except RecursionError:
        unread = "is nested too deeply"
    chunks = tuple(Chunk(url, certain) for url, certain in links.chunks.items() if url not in links.imports)
    return replace(
        module,
        base_path=urlsplit(base_url).path.rpartition("/")[0] if base else "",
        imports=tuple(links.imports),
        chunks=chunks,
        loads_unknown=links.unknown or unread is not None,
        unread=unread,
    )
