"""The credentials that can be told by their shape, and the marker that stands in for one."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

# Not in the middle of a longer run, such as an image in base64. Closing up spaced letters may add one or two.
_START = r"(?<![A-Za-z0-9]{3})"
# An escaped line break counts as one, since keys are pasted into JSON and JavaScript strings.
_BREAK = r"(?:\s|\\{1,2}[nr])*+"
# What each kind is called, and its shape. The first group is the part that must stay private.
_SHAPES = {
    "aws-access-key": ("an AWS access key", rf"{_START}((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}})(?![A-Z0-9])"),
    "aws-secret-key": (
        "an AWS secret key",
        r"(?i:secret[ _-]?access[ _-]?key|aws[ _-]?secret(?:[ _-]?key)?)(?: is)?[\s\"'\\:=]++"
        r"([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
    ),
    "github-token": ("a GitHub token", r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{40,})"),
    "gitlab-token": ("a GitLab token", r"(glpat-[A-Za-z0-9_-]{20,})"),
    "anthropic-key": ("an Anthropic API key", rf"{_START}(sk-ant-[A-Za-z0-9_-]{{24,}})"),
    "openai-key": (
        "an OpenAI API key",
        r"(?<![A-Za-z0-9]{2})(sk-(?:(?:proj|svcacct|admin|None)-[A-Za-z0-9_-]{24,}|[A-Za-z0-9]{32,}))",
    ),
    "slack-token": ("a Slack token", r"((?:xox[abeoprs]|xapp)-[0-9][A-Za-z0-9-]{18,})"),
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
NAMES = {kind: name for kind, (name, _) in _SHAPES.items()} | {SAMPLE: "a made-up key"}

_KINDS = tuple(_SHAPES)
_SECRET = "|".join(shape for _, shape in _SHAPES.values())
_OF_AWS = r"(?i:[ _-]?access|(?<=awssecret)|(?<=aws[ _-]secret))"
# Plain alternatives, which the engine searches far faster than the shapes.
_HINT = re.compile(
    r"AKIA|ASIA|ABIA|ACCA|AIza|:AA|GOCSPX|PRIVATE KEY|hooks|gh[pousr]_|github_pat|glpat|sk-|xox"
    rf"|xapp|ya29|k_live|npm_|ecret{_OF_AWS}|ECRET{_OF_AWS}"
)
# Letters, digits and hyphens only, so that a URL, a name or a regular expression stays well formed.
_MARKER = re.compile(rf"MASKED-({'|'.join(NAMES)})-([0-9a-f]{{8}})")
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


def find_secrets(text: str) -> Iterator[Secret]:
    """The credentials that are written out in `text`. Placeholders are not credentials."""
    if not _HINT.search(text):
        return
    for match in re.finditer(_SECRET, text):
        group = match.lastindex or 1
        kind, value = _KINDS[group - 1], match[group]
        if "MASKED-" not in value[:7] and not _is_placeholder(kind, value):
            digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:8]
            yield Secret(SAMPLE if _counts_up(value) else kind, digest, *match.span(group))


def find_markers(text: str) -> Iterator[Secret]:
    if "MASKED-" in text:
        for match in _MARKER.finditer(text):
            yield Secret(match[1], match[2], *match.span())


def _is_placeholder(kind: str, value: str) -> bool:
    if kind == "private-key":
        return len(set(value.split("-----")[2])) < 8
    # Only the start counts: a real key must not escape by having a word run on after it.
    head = value[:44] if kind != "aws-access-key" else value
    return bool(_PLACEHOLDER.search(head)) or len(set(value[len(value) // 3 :]) - {"-", "_"}) <= 2


def _counts_up(value: str) -> bool:
    tail = value[4:200].lower()
    return sum(ord(after) - ord(before) == 1 for before, after in pairwise(tail)) >= 0.7 * len(tail)
