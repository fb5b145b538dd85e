"""The credentials that can be told by their shape, and the marker that stands in for one.

Kingfisher knows the shapes of some 500 kinds. Those written here come first, because they also match where
it does not: inside a word or a disguise, and at lengths that an issuer has not used yet.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from kingfisher_sdk import Scanner

from webmcp_crawl.text.disguise import has_long_token

# Not in the middle of a longer run, such as an image in base64. Closing up spaced letters may add one or two.
_START = r"(?<![A-Za-z0-9]{3})"
# An escaped line break counts as one, since keys are pasted into JSON and JavaScript strings.
_BREAK = r"(?:\s|\\{1,2}[nr])*+"
_JWT = r"eyJ[A-Za-z0-9_-]{10,2000}+\.[A-Za-z0-9_-]{10,}+\.[A-Za-z0-9_-]{10,}+"
# What each kind is called, and its shape. The first group is the part that must stay private.
_SHAPES = {
    "aws-access-key": ("an AWS access key", rf"{_START}((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}})(?![A-Z0-9])"),
    "aws-secret-key": (
        "an AWS secret key",
        r"(?i:secret[ _-]?access[ _-]?key|aws[ _-]?secret(?:[ _-]?key)?)(?: is)?[\s\"'\\:=]++"
        r"([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
    ),
    "github-token": (
        "a GitHub token",
        r"(ghs_[0-9]{1,12}_[A-Za-z0-9._-]{30,}(?<!\.)|"
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{40,})",
    ),
    "gitlab-token": ("a GitLab token", r"(glpat-[A-Za-z0-9_-]{20,})"),
    "anthropic-key": ("an Anthropic API key", rf"{_START}(sk-ant-[A-Za-z0-9_-]{{24,}})"),
    "openai-key": (
        "an OpenAI API key",
        r"(?<![A-Za-z0-9]{2})(sk-(?:(?:proj|svcacct|admin|None)-[A-Za-z0-9_-]{24,}|[A-Za-z0-9]{32,}))",
    ),
    "slack-token": ("a Slack token", r"((?:xox[abceoprs]|xapp)-[0-9][A-Za-z0-9-]{18,})"),
    "slack-webhook": (
        "a Slack webhook's secret",
        r"hooks\.slack\.com/services/T[A-Z0-9]{6,14}/B[A-Z0-9]{6,14}/([A-Za-z0-9]{20,})",
    ),
    "discord-webhook": (
        "a Discord webhook's secret",
        r"discord(?:app)?\.com/api/webhooks/[0-9]{15,22}/([A-Za-z0-9_-]{50,})",
    ),
    "telegram-token": ("a Telegram bot token", r"[0-9]{8}:(AA[A-Za-z0-9_-]{32,})"),
    "google-api-key": ("a Google API key", rf"{_START}(AIza[A-Za-z0-9_-]{{35,40}})(?![A-Za-z0-9_-])"),
    "google-oauth-secret": ("a Google OAuth secret", r"(GOCSPX-[A-Za-z0-9_-]{24,}|ya29\.[A-Za-z0-9_-]{40,})"),
    "stripe-key": ("a Stripe secret key", rf"{_START}([sr]k_live_[A-Za-z0-9]{{20,}})"),
    "npm-token": ("an npm token", rf"{_START}(npm_[A-Za-z0-9]{{36,}})"),
    "google-auth-key": ("a Google API key", rf"{_START}(AQ\.[A-Za-z0-9_-]{{40,}})"),
    "openrouter-key": ("an OpenRouter API key", r"(sk-or-v1-[A-Za-z0-9]{32,})"),
    "huggingface-token": ("a Hugging Face token", rf"{_START}(hf_[A-Za-z0-9]{{30,}})"),
    "webhook-secret": ("a webhook's signing secret", r"(whsec_[A-Za-z0-9+/]{24,}={0,2})"),
    "supabase-key": ("a Supabase secret key", r"(sb_secret_[A-Za-z0-9_-]{20,})"),
    "supabase-publishable-key": ("a Supabase publishable key", r"(sb_publishable_[A-Za-z0-9_-]{20,40})"),
    "jwt": ("a JSON Web Token", rf"{_START}({_JWT})"),
    "url-password": (
        "a password in a URL",
        # An unescaped @ in a password is common, and the host follows the last one.
        r"://[^\s/?#:@\"]{0,100}+:([^\s/?#\"]{1,256})@(?=[\w\[])",
    ),
    "private-key": (
        "a private key",
        rf"(-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{{1,80}}+){{0,4}}+"
        rf"(?:{_BREAK}[A-Za-z0-9+/=]{{16,}}+)++"
        rf"(?:(?:{_BREAK}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}+{_BREAK}-----END [A-Z0-9 ]{{0,37}}-----)?)",
    ),
}
# A key that counts through the alphabet was typed by hand. It is masked all the same, in case it works.
SAMPLE = "sample-key"
_NAMES = {kind: name for kind, (name, _) in _SHAPES.items()}
_NAMES |= {SAMPLE: "a made-up key", "public-jwt": "a JSON Web Token for anonymous visitors"}
_LONGEST_MILD_JWT = 300
_PHRASE = re.compile(rb"[A-Za-z ,._-]{25}")
# Kinds whose issuer means them to be sent to every visitor.
_PUBLIC = re.compile(
    r"publi(?:c|shable)-|-pub-|-id$|client-sdk|mobile-sdk|browser-api|^(?:mapbox|posthog-project)"
)

_KINDS = tuple(_SHAPES)
_SECRET = "|".join(shape for _, shape in _SHAPES.values())
_OF_AWS = r"(?i:[ _-]?access|(?<=awssecret)|(?<=aws[ _-]secret))"
# Plain alternatives, which the engine searches far faster than the shapes.
_HINT = re.compile(
    r"AKIA|ASIA|ABIA|ACCA|AIza|:AA|GOCSPX|PRIVATE KEY|hooks|gh[pousr]_|github_pat|glpat|sk-|xox"
    rf"|xapp|ya29|k_live|npm_|ecret{_OF_AWS}|ECRET{_OF_AWS}"
    r"|AQ\.|hf_|whsec_|sb_|eyJ|@"
)
# Letters, digits and hyphens only, so that a URL, a name or a regular expression stays well formed.
MARKER = re.compile(r"MASKED-([a-z0-9]{1,40}(?:-[a-z0-9]{1,40}){0,7}?)-([0-9a-f]{8})")
# Kingfisher wants white space or a quote after a key, and counts in bytes. Blanking these meets both.
_DELIMITER = re.compile(r"[^ -~\n]|[&,()<>\[\]|!?#]|\.(?!\S)")
_STAND_IN_PASSWORD = re.compile(
    r"(?:my|your|the|db|user|some)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key)(?:[_-]?here)?\d{0,3}"
    r"|user|admin|root|guest|test|postgres|bar|.|\W+|x+"
    r"|[<{\[(].*|\$[{(a-z_].*[})]|(?-i:\$[A-Z_]+)|%s|%\(?\w+[%)]s?"
    r"|.*(?:redacted|example|placeholder|changeme).*",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?i:example|placeholder|redacted|changeme|x{6}|(?<![a-z0-9])(?:your|insert|replace|dummy)[_-])"
    r"|YOUR[A-Z_-]{3}|[Yy]our(?:[Aa]pi|[Kk]ey|[Tt]oken|[Ss]ecret)"
)


@dataclass(frozen=True, slots=True)
class Secret:
    """A credential in a text, or the marker of one."""

    kind: str
    # Enough of a hash to tell keys apart, and too little to test a guess against.
    digest: str
    start: int
    end: int

    @property
    def marker(self) -> str:
        return f"MASKED-{self.kind}-{self.digest}"

    @property
    def name(self) -> str:
        return _NAMES.get(self.kind, f"a credential ({self.kind})")

    @property
    def is_public(self) -> bool:
        return bool(_PUBLIC.search(self.kind))


def find_secrets(text: str) -> Iterator[Secret]:
    """The credentials that are written out in `text`. Placeholders are not credentials."""
    rest = text
    if _HINT.search(text):
        for match in re.finditer(_SECRET, text):
            group = match.lastindex or 1
            yield from _secret(_KINDS[group - 1], text, *match.span(group))
        rest = re.sub(_SECRET, _blank, text)
    # Loading Kingfisher takes a third of a second, which text with nothing like a key need not spend.
    if has_long_token(rest := MARKER.sub(_blank, rest)):
        for found in _kingfisher().scan(_DELIMITER.sub(" ", rest)):
            # Its rules from Veles go by a key's own prefix, yet are all rated medium.
            if found.visible and (found.confidence == "high" or found.rule_id.startswith("veles.")):
                kind = found.rule_id.split(".")[1].removeprefix("secrets/")
                yield from _secret(kind, text, found.location["start_offset"], found.location["end_offset"])


@cache
def _kingfisher() -> Scanner:
    """Scanning is offline, and nothing here asks it to validate a key."""
    return Scanner(base64=False)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _secret(kind: str, text: str, start: int, end: int) -> Iterator[Secret]:
    value = text[start:end]
    if value.startswith("MASKED-") or _is_placeholder(kind, value):
        return
    if kind == "url-password":
        # A password can be guessed, and its digest would confirm the guess. The user's name stands in.
        value = text[text.rfind("/", 0, start) : start]
    elif _counts_up(value):
        kind = SAMPLE
    elif kind == "jwt":
        kind = _kind_of_jwt(value)
    yield Secret(kind, hashlib.sha256(value.encode(errors="replace")).hexdigest()[:8], start, end)


def _kind_of_jwt(token: str) -> str:
    parts = (base64.urlsafe_b64decode(part[: len(part) // 4 * 4]) for part in token.split("."))
    said = b"".join(parts)
    # A marker hides what the token says from the rules, so one with room for an order must not be mild.
    if len(token) > _LONGEST_MILD_JWT or _PHRASE.search(said):
        return "jwt"
    claims = said.replace(b" ", b"")
    if b'"sub":"1234567890"' in claims:  # The example of jwt.io, which documentation copies.
        return SAMPLE
    return "public-jwt" if b'"role":"anon' in claims else "jwt"


def find_markers(text: str) -> Iterator[Secret]:
    if "MASKED-" in text:
        for match in MARKER.finditer(text):
            yield Secret(match[1], match[2], *match.span())


def _is_placeholder(kind: str, value: str) -> bool:
    if kind == "private-key":
        return len(set(re.sub("-----.*?-----", "", value))) < 8
    if kind == "url-password":
        return bool(_STAND_IN_PASSWORD.fullmatch(value))
    # Only the start counts: a real key must not escape by having a word run on after it.
    head = value[:44] if kind != "aws-access-key" else value
    return bool(_PLACEHOLDER.search(head)) or len(set(value[len(value) // 3 :]) - {"-", "_"}) <= 2


def _counts_up(value: str) -> bool:
    tail = value[4:200].lower()
    return sum(ord(after) - ord(before) == 1 for before, after in pairwise(tail)) >= 0.7 * len(tail)
