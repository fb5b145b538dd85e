"""What the requests in a handler's code say about the tool."""

from dataclasses import replace

from webmcp_crawl.records.handler import SAFE_METHODS, Send
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.verbs import VERBS, Act
from webmcp_crawl.rules.traits.words import name_words, vocabulary

CHANGING_METHODS = ("PUT", "PATCH", "DELETE")
# Posting to one of these asks a question or counts a visit.
_ASKING = vocabulary(
    "graphql gql rpc jsonrpc mcp trpc queries autocomplete availability check validate verify calculate "
    "estimate quote preview analyze analyse scan translate convert compare suggest filter ask completions "
    "embeddings collect track analytics telemetry metrics beacon log logs"
)
_KEPT = vocabulary(
    "order payment purchase checkout transfer refund booking reservation subscription cart message comment "
    "review account profile setting preference"
)


def only_asks(post: Send) -> bool:
    """Searches and GraphQL queries are posted, too."""
    words = name_words(post.path)
    return not _names_a_write(words) and any(w in _ASKING or VERBS.get(w) is Act.READS for w in words)


def changes_something(post: Send) -> bool:
    """Whether the path names a write, as /cart/add does, or a thing that posting creates, as /orders does."""
    words = name_words(post.path)
    return _names_a_write(words) or (bool(words) and words[-1].removesuffix("s") in _KEPT)


def _names_a_write(words: list[str]) -> bool:
    return bool(words) and VERBS.get(words[-1], Act.UNKNOWN).writes


def without_what_was_observed(page: Page, version: int, tool: Tool) -> Tool:
    """The tool, without the method of each request that a call was seen to make. Those are judged as seen."""
    seen = {sent.method for call in page.calls if call.version == version for sent in call.requests}
    seen.difference_update(SAFE_METHODS)
    if not seen or tool.handler is None:
        return tool
    sends = tuple(replace(send, method=None) if send.method in seen else send for send in tool.handler.sends)
    return replace(tool, handler=replace(tool.handler, sends=sends))
