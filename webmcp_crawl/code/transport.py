"""What a page's code shows of MCP over `postMessage`, as the packages of `@mcp-b` speak it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from webmcp_crawl.code import objects
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.limits import MODULE_SECONDS, Deadline, PastLimit
from webmcp_crawl.code.module import Module
from webmcp_crawl.code.names import NO_CALLS
from webmcp_crawl.code.program import Program, View
from webmcp_crawl.code.values import UNDEFINED, Array, Expression, Object
from webmcp_crawl.records.transport import ANY

_SETTING = re.compile(rb"""iframeServer["']?\s*:""")


def speaks_protocol(modules: Iterable[Module]) -> bool:
    return any(b"client-to-server" in each.data and b"server-to-client" in each.data for each in modules)


def allowed_origins(modules: Sequence[Module], options: object) -> tuple[str, ...] | None:
    """Whom `@mcp-b/global` answers from inside a frame. None if the page has other code, or does not say.

    `options` is what `window.__webModelContextOptions` held when the page installed its `modelContext`. The
    library starts as it is imported, and ignores options that come later, unless those turned that off.
    """
    if not any(b"mcp-iframe" in each.data and b".iframeServer" in each.data for each in modules):
        return None
    if any(b"data-webmcp-options" in each.data for each in modules if each.kind == "html"):
        return None
    given = options if isinstance(options, dict) else {}
    if given.get("autoInitialize") is False:
        with suppress(PastLimit, RecursionError):
            return _written(modules)
        return None
    transport = given.get("transport")
    setting = transport.get("iframeServer") if isinstance(transport, dict) else None
    origins = setting.get("allowedOrigins") if isinstance(setting, dict) else None
    if isinstance(origins, list):
        return tuple(str(origin)[:300] for origin in origins[:100])
    return () if setting is False else (ANY,)


def _written(modules: Sequence[Module]) -> tuple[str, ...] | None:
    """The setting that the page's own call of `initializeWebModelContext` gives."""
    view = View(Program(modules), Deadline(MODULE_SECONDS))
    for syntax in (script for module in modules for script in view.scripts(module, _SETTING)):
        for holder in filter(None, (objects.holder(syntax, key) for key in syntax.matches(_SETTING))):
            evaluator = Evaluator(view)
            setting = evaluator.value(evaluator.member(Expression(syntax, holder, NO_CALLS), "iframeServer"))
            if setting is False:
                return ()
            origins = evaluator.value(evaluator.member(setting, "allowedOrigins"))
            if isinstance(setting, Object) and origins is UNDEFINED:
                return (ANY,)
            known = [evaluator.value(each) for each in origins.items] if isinstance(origins, Array) else []
            return tuple(each[:300] for each in known[:100] if isinstance(each, str)) or None
    return (ANY,)
