"""Which requests only read, and so pass the barrier."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from webmcp_crawl.records.call import SentRequest

_GRAPHQL_KEYS = {"query", "variables", "operationName", "extensions", "id"}
_GRAPHQL_TOKEN = re.compile(r'#[^\r\n]*|"""(?:\\"""|(?!""").)*+"""|"(?:\\.|[^"\\])*+"|\w+|[^\s,]', re.DOTALL)


def is_read(request: SentRequest) -> bool:
    if request.method != "POST":
        return request.method in ("GET", "HEAD", "OPTIONS")
    # Some servers take the operation from the address and not from the body.
    in_address = "mutation" in unquote(urlsplit(request.url).query)
    return request.named_read or (request.kind != "ping" and not in_address and _asks_graphql(request.body))


def is_named(request: SentRequest, patterns: Sequence[str]) -> bool:
    """Whether the user has named this POST as a read, by its path or its whole address."""
    places = urlsplit(request.url).path, request.url.partition("?")[0]
    named = any(fnmatchcase(place, pattern) for place in places for pattern in patterns)
    return named and request.method == "POST" and request.kind != "ping"


def _asks_graphql(body: str) -> bool:
    """A persisted query has no text to go by, and is held back."""
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError):
        return False
    return all(
        isinstance(each, dict)
        and each.keys() <= _GRAPHQL_KEYS
        and isinstance(text := each.get("query"), str)
        and _has_only_queries(text)
        for each in (sent if isinstance(sent, list) and sent else [sent])
    )


def _has_only_queries(document: str) -> bool:
    """Only a definition's first word counts: a query may well ask for a field named `subscription`."""
    depth, begins = 0, True
    tokens = [token for token in _GRAPHQL_TOKEN.findall(document) if not token.startswith("#")]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        # A quote after a brace makes it JSON, and a lone quote is a string that never ends.
        if (
            (begins and token not in ("query", "fragment", "{"))
            or token == '"'
            or token + following[:1] == '{"'
        ):
            return False
        depth += (token in ("{", "(")) - (token in ("}", ")"))
        begins = token == "}" and depth == 0
    return bool(tokens) and begins
