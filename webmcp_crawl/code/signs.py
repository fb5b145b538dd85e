"""Signs of WebMCP in scripts, markup and policies.

The patterns are also run by the browser, so they keep to the syntax that Python and JavaScript share.
"""

import re

# Searched without regard to case, or in lower-case text. It errs towards a match, which only costs time.
MENTION = r"modelcontext(?!protocol)|registertool|toolname|tooldescription|web-?mcp"
# The ways in which a script can bring in more code or another document.
LOADS_CODE = (
    r"\bimport\s*\(|\beval\s*\(|\bFunction\s*\(|createElement|\.src\s*=|HTML\b|createContextualFragment"
    r"|document\.write|\blocation\b|\.(submit|click)\s*\("
)

_MENTION = re.compile(MENTION.encode())
# In lower-case code: the API, or a library that is named after it.
_WEBMCP = re.compile(rb"modelcontext(?!protocol)|web[-_]?mcp|@mcp-b/")
_API = re.compile(r"\bmodelContext\b|\btooldescription\b")
_INLINE_SCRIPT = re.compile(r"<script\b[^<>]*>((?:[^<]|<(?!/script))*+)", re.IGNORECASE)
_DELEGATION = re.compile(r"(?:^|[;,])\s*tools(?![\w-])(?!\s*(?:=\s*\(\s*\)|'none'))", re.IGNORECASE)


def names_api(text: str, *, markup: bool = False) -> bool:
    """Whether code names the API itself. In markup only scripts count, since prose may be about WebMCP."""
    return any(map(_API.search, _INLINE_SCRIPT.findall(text) if markup else [text]))


def delegates_tools(policy: str | None) -> bool:
    """Whether an `allow` attribute or a Permissions-Policy header grants `tools` to anyone."""
    return bool(policy and _DELEGATION.search(policy))


def names_webmcp(code: bytes) -> bool:
    """Narrower than `MENTION`, whose `registerTool` and `toolName` are also words of servers and agents."""
    return _WEBMCP.search(code.lower()) is not None


def mention(code: bytes) -> str | None:
    """The first word that is a sign, in lower case."""
    found = _MENTION.search(code.lower())
    return found[0].decode() if found else None


def mentions(code: bytes) -> bool:
    return mention(code) is not None


def may_define_tool(code: bytes) -> bool:
    """A tool may be written in a file that never names the API, and be registered from another."""
    return b"description" in code and (b"execute" in code or b"inputSchema" in code)
