"""Telling a site's page from what stands in its place: a wall, an error or a download. Pure functions."""

import re
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from webmcp_crawl.capture.content import Content
from webmcp_crawl.capture.responses import Answer
from webmcp_crawl.records.page import Status
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import host_of


class Shortfall(NamedTuple):
    """Why a page is not `ok`."""

    status: Status
    cause: str
    reason: str


HTML_TYPES = ("text/html", "application/xhtml+xml")
_REFUSALS = {
    401: ("login", "HTTP 401: the page needs a login"),
    403: ("bot-wall", "HTTP 403: the site refused the crawler"),
    407: ("login", "HTTP 407: the proxy needs a login"),
    429: ("rate-limit", "HTTP 429: too many requests"),
    451: ("bot-wall", "HTTP 451: unavailable here for legal reasons"),
    999: ("bot-wall", "HTTP 999: the site refused the crawler"),
}
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_HUMAN = r"(verify(ing)?|confirm|prove|making sure) (that )?you('re| are) (a )?(human|not a (ro)?bot)"
_TITLES = (
    *("just a moment", "one moment, please", "attention required", "pardon our interruption"),
    *("access (to this page has been )?denied", "request rejected", "you have been blocked"),
    *(_HUMAN, "are you (a )?(robot|human)", "robot or human", "(robot|human|bot) (check|verification)"),
    *("checking your browser", "(vercel )?security check(point)?", "captcha", "ddos-guard"),
    *("un instant", "un momento", "um momento", "(nur )?einen moment", "один момент", "请稍候"),
    "しばらくお待ちください",
)
_PHRASES = (
    *(_HUMAN, "checking (if the site connection|your browser)", "enable javascript and cookies to continue"),
    *("unusual traffic from your", "press (&|and) hold to confirm", "incapsula incident"),
    *("you have been blocked", "complete the (security check|captcha) to (access|continue)"),
    "requested url was rejected",
)
_CHALLENGE_TITLE = re.compile(rf"\W*({'|'.join(_TITLES)})\W*($|[|–—-] )", re.IGNORECASE)
_CHALLENGE_TEXT = re.compile("|".join(_PHRASES), re.IGNORECASE)
_CHALLENGE_EMBEDS = (
    "captcha-delivery.com/",
    "_Incapsula_Resource?CWUDNSAI",
    "/orchestrate/",
    "/errors/validateCaptcha",
)
_CHALLENGE_IDS = {
    "challenge-form",
    "challenge-running",
    "cf-challenge-running",
    "px-captcha",
    "anubis_challenge",
}
# A wall says little. A long page with the same words is about walls.
_WALL_LENGTH = 1000
_LOGIN_URL = re.compile(
    r"(?<![a-z])(log[-_]?[io]n|sign[-_]?in|sso|o?auth\d?|authorize|authenticate|password)(?![a-z])"
)
_SIGN_UP_URL = re.compile(r"(?<![a-z])(sign[-_]?up|register|join)(?![a-z])")
_SIGN_IN = "use --storage-state, --header or --journey"


def retry_after(answer: Answer, now: float) -> float | None:
    """The seconds that a rate limit or an outage asks a client to stay away."""
    value = answer.headers.get("retry-after", "").strip()
    if answer.status not in (429, 503) or not value:
        return None
    try:
        return float(
            int(value) if value.isdigit() else max(0, parsedate_to_datetime(value).timestamp() - now)
        )
    except (ValueError, OverflowError):
        return None


def judge_answer(answer: Answer) -> Shortfall | None:
    """Why a response is not worth rendering. A challenge is never given the chance to solve itself."""
    status = answer.status or 0
    if any(name in answer.headers for name in _CHALLENGE_HEADERS):
        return Shortfall("blocked", "bot-wall", f"HTTP {status}: a bot challenge")
    if status in _REFUSALS:
        return Shortfall("blocked", *_REFUSALS[status])
    if status == 503 and "retry-after" in answer.headers:
        return Shortfall("blocked", "rate-limit", "HTTP 503: the site asked to come back later")
    kind = answer.headers.get("content-type", "").replace(",", ";").partition(";")[0].strip().lower()
    if kind and kind not in HTML_TYPES:
        return judge_status(status) or Shortfall("skipped", "not-html", f"not HTML but {shorten(kind, 80)}")
    if answer.headers.get("content-disposition", "").lstrip().lower().startswith("attachment"):
        return Shortfall("skipped", "not-html", "not a page but a download")
    if status in (204, 205):
        return Shortfall("skipped", "not-html", f"HTTP {status}: no content")
    return None


def judge_status(status: int | None) -> Shortfall | None:
    return (
        Shortfall("failed", "http-error", f"HTTP {status}")
        if status and status >= 300 and status != 304
        else None
    )


def judge_content(content: Content, asked: str, shown: str, *, has_tools: bool) -> Shortfall | None:
    """Whether the page that was shown is a wall in front of the one that was asked for."""
    if content.text is not None and len(content.text) < _WALL_LENGTH and not has_tools:
        marked = _CHALLENGE_IDS.intersection(content.ids) or any(
            mark in url for url in content.embeds for mark in _CHALLENGE_EMBEDS
        )
        if marked or _CHALLENGE_TITLE.match(content.title) or _CHALLENGE_TEXT.search(content.text):
            return Shortfall("blocked", "bot-wall", "a bot challenge stands in front of the page")
    return judge_login(content, asked, shown, has_tools=has_tools)


def judge_login(content: Content, asked: str, shown: str, *, has_tools: bool) -> Shortfall | None:
    if (
        _is_login(shown)
        and not _is_login(asked)
        and (content.asks_password or _is_login(urlsplit(shown).path))
    ):
        return Shortfall("blocked", "login", f"redirected to a login page; {_SIGN_IN}")
    # A login page that was asked for is the page itself, and stands in front of no other.
    place = f"{urlsplit(asked).path} {urlsplit(asked).fragment}".lower()
    if content.only_sign_in and not (has_tools or _LOGIN_URL.search(place) or _SIGN_UP_URL.search(place)):
        return Shortfall("blocked", "login", f"the page shows only a sign-in form; {_SIGN_IN}")
    return None


def _is_login(url: str) -> bool:
    return bool(_LOGIN_URL.search(f"{host_of(url)} {urlsplit(url).path}".lower()))


def judge_error(error: str) -> Shortfall:
    """A navigation that the browser gave up, by its `net::ERR_…` code."""
    code = error.removeprefix("net::")
    if code.startswith(("ERR_CERT", "ERR_SSL", "ERR_BAD_SSL")):
        return Shortfall("failed", "certificate", f"bad certificate or TLS handshake ({code})")
    if code.startswith("ERR_NAME_"):
        return Shortfall("failed", "dns", f"the name does not resolve ({code})")
    if code == "ERR_TOO_MANY_REDIRECTS":
        return Shortfall("failed", "redirect-loop", f"a redirect loop ({code})")
    if code in ("ERR_UNSAFE_REDIRECT", "ERR_UNSAFE_PORT", "ERR_UNKNOWN_URL_SCHEME"):
        return Shortfall("skipped", "refused-address", f"refused to go to an unsafe address ({code})")
    if code.startswith(
        ("ERR_CONNECTION", "ERR_EMPTY", "ERR_ADDRESS", "ERR_TIMED", "ERR_TUNNEL", "ERR_NETWORK")
    ):
        return Shortfall("failed", "connection", f"no answer ({code})")
    return Shortfall("failed", "navigation", f"the browser could not load it ({code})")
