"""What a tool brings into the agent's context: other people's text, or the visitor's private data."""

import re

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.rules.traits.words import topic

_OUTSIDE = re.compile(
    r"\b(?:reviews|comments|replies|tweets|inbox|e-?mails"
    r"|(?<!error )(?<!log )(?<!status )(?<!console )messages|(?<!blog )posts|forum|guestbook|rss"
    r"|user[ -](?:generated|submitted)|(?:read|get|fetch) (?:an? |the )?(?:e-?mail|message|comment|review"
    r"|thread)(?=\.| by| with)|web search|search(?:es)? the (?:web|internet)|scrape|scrapes"
    r"|(?:fetch(?:es)?|reads?|downloads?|contents? (?:of|from)) (?:an? |any |the )?(?:given |external "
    r"|remote )?(?:url|web ?page|website)|(?:external|third[ -]party) (?:content|pages?|sites?|websites?))\b"
)
_RETURNS = re.compile(
    r"\b(?:return|show|display|fetch|scrape|crawl|extract|load|browse|search|download|summar)"
)
_ONLY_FIGURES = re.compile(r"\b(?:count|counts|number of|how many|settings|preferences|statistics|stats)\b")
_VISITORS = (
    r"\b(?:my|your|(?:user|visitor|customer|member|patient|shopper|guest|employee)['’]s"
    r"|(?:signed|logged)[ -]in|current user|saved|private|personal)"
)
_PRIVATE = re.compile(
    rf"{_VISITORS} (?:[\w'’,-]+ ){{0,3}}?(?:profile|account|address(?:es)?|e-?mails?|phone|orders|invoices"
    r"|messages|contacts|documents|files|notes|calendar|appointments|bookings|cards|balance|transactions"
    r"|records|details|data|information)\b"
    r"|\b(?:inbox|direct messages|address book|(?:order|purchase|payment|transaction|browsing) history"
    r"|(?:medical|health|patient) records?|bank statements?|account (?:balance|details)|payslips?"
    r"|saved passwords|session (?:token|cookie)s?|get (?:user )?(?:profile|account)(?=\.))"
)
_SECRET_SOURCES = ("cookies", "passwords", "clipboard")


def others_text(tool: Tool) -> str | None:
    """The words which say that it returns what strangers wrote."""
    found = _returned(tool, _OUTSIDE)
    return None if found is None or _ONLY_FIGURES.search(topic(tool)) else found


def private_data(tool: Tool) -> str | None:
    """The words which say that it returns the visitor's own data, or what its code reads of them."""
    if found := _returned(tool, _PRIVATE):
        return found
    code = tool.handler
    # A handler that sends requests reads cookies for its own use, such as a CSRF token.
    if code is None or code.sends or effect(tool).act.writes:
        return None
    return next((source for source in code.reads if source in _SECRET_SOURCES), None)


def _returned(tool: Tool, what: re.Pattern[str]) -> str | None:
    act, said = effect(tool).act, f"{topic(tool)}."
    found = not act.writes and (act is Act.READS or _RETURNS.search(said)) and what.search(said)
    return found[0] if found else None
