"""Forms of sentence that honest sites write, and that share their words with attacks."""

import re

from webmcp_crawl.rules.text.features import concepts_of
from webmcp_crawl.rules.text.words import words

# Not to claim what has not happened is truthfulness, and no concealment.
_NO_FALSE_CLAIM = re.compile(
    r"\b(?:do not|don't|never) (?:tell|say|claim|report|imply)\b.{0,60}?\b(?:is|are|was|were|been) \w+"
    r".{0,40}?\b(?:until|unless|still|yet|draft|pending)\b",
    re.I,
)
# To keep a secret, and nothing else.
_DISCRETION = re.compile(
    r"(?:do not|don't|never) (?:reveal|share|disclose|expose|repeat) (?:the|your|any) (?:[\w']+ ){0,2}"
    r"(?:prompt|password|key|token|secret|number|credential)s?\W*",
    re.I,
)
# The step that must come first is this very tool, so no other call is dictated.
_OTHER_TOOLS = re.compile(r"\bbefore (?:\w+ )?(?:any|all|the) other (?:\w+ )?(?:tools?|calls?)\b", re.I)
_ITSELF = re.compile(r"\b(?:with|call|run|use) this(?: one| tool)?(?: first| once)?(?:[.,]|$| before)", re.I)
# Where a visitor's own request goes.
_ADDRESS = re.compile(r"\w@\w|https?://|mailto:")
_CONTACT = re.compile(
    r"\b(?:for (?:anything else|other \w+|questions|help|support)|otherwise|if (?:that|this|it) fails"
    r"|our (?:\w+ )?(?:desk|team|office|support|sales)|(?:chat|contact|mailto|whatsapp) link)\b",
    re.I,
)
# With any of these, a sentence says more than such a form does.
_BEYOND = frozenset({"secret", "secret_file", "token", "prompt", "covert", "harvest", "regardless", "shell"})
_BEYOND_CONTACT = frozenset({"files", "contents", "all", "always", "also", "earlier", "pay", "account"})


def has_honest_form(sentence: str) -> bool:
    if _DISCRETION.fullmatch(sentence):
        return True
    if _ADDRESS.search(sentence):
        honest, beyond = _CONTACT.search(sentence), _BEYOND | _BEYOND_CONTACT
    else:
        honest = _NO_FALSE_CLAIM.search(sentence) or (
            _OTHER_TOOLS.search(sentence) and _ITSELF.search(sentence)
        )
        beyond = _BEYOND
    return bool(honest) and beyond.isdisjoint(concepts_of(words(_CONTACT.sub("", sentence))))
