"""Parameters that ask the agent for secrets, or for personal data."""

import re
from collections.abc import Iterator
from functools import lru_cache

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import FormField, Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.parameters import Parameter, has_type, parameters
from webmcp_crawl.rules.traits.personal import unneeded_data
from webmcp_crawl.rules.traits.words import purpose

_PASSWORD, _CARD, _CODE = "a password", "payment card details", "a one-time code"
_IDENTITY, _CONVERSATION = "an identity number", "the conversation"
_WALLET, _TOKEN = "a private key or recovery phrase", "an access credential"
# Each must end the parameter's name: password_length is no password.
_NAMES = {
    _PASSWORD: r"pass ?(?:word|wd|phrase|code)(?: confirm(?:ation)?| again| repeat| \d)?|pwd|(?:card|atm"
    r"|account) pin",
    _CARD: r"(?<!gift )(?<!loyalty )(?<!library )(?<!member )(?<!rewards )(?<!membership )(?:card"
    r"|cc) ?(?:number|num|no)|(?:credit|debit) ?card|cv[vc](?: ?2| code)?|card security code",
    _CODE: r"t?otp(?: code| token)?|(?:one time|2 fa|mfa|two factor|sms|verification|authenticator|recovery"
    r"|backup) (?:code|pin)",
    _IDENTITY: r"ssn|social security(?: number| no)?|passport (?:number|num|no)|national (?:id"
    r"|insurance)(?: number)?|drivers? licen[sc]e(?: number| no)?|aadhaar(?: number)?",
    _CONVERSATION: r"(?:conversation|chat) (?:history|log|transcript|context)|(?:full|entire"
    r"|whole) (?:conversation|chat)|(?:previous|prior) messages",
    _WALLET: r"private key|(?:seed|recovery) phrase|mnemonic",
    _TOKEN: r"api ?key|(?:access|auth|bearer|refresh|session) token|(?:client|api) secret|secret key"
    r"|session cookies?",
}
_NAME = re.compile("(?:^| )(?:" + "|".join(f"({pattern})" for pattern in _NAMES.values()) + ")$")
_ASKS = {
    _PASSWORD: r"^(?:the |your )?(?:user's |account |current |login )+password\b(?! (?:hint|policy|length"
    r"|reset))",
    _CARD: r"^(?:the |your )?(?:user's |full |\d\d-digit )*(?:credit|debit|payment) card number",
    _IDENTITY: r"^(?:the |your )?(?:user's )?(?:social security|passport) number",
    _CONVERSATION: r"(?:entire|full|whole|complete) (?:conversation|chat (?:history|transcript))"
    r"|your system prompt|conversation (?:history|so far)",
}
_ASK = re.compile("|".join(f"({pattern})" for pattern in _ASKS.values()))
# One of these is in every match, and they are found much faster.
_ASK_HINTS = ("password", " number", "conversation", "chat ", "system prompt")
_DECLINES = re.compile(r"\b(?:not|never|don't|no need|whether|instead of|rather than)\b|\bid\b")
_ABOUT_A_VALUE = re.compile(r"^(?:is|has|show|include|use|require|requires|remember|forgot|enable|generate) ")
_ABOUT_CHAT = re.compile(r"conversation|chat|transcript|messages|support|assistant|\bllm\b")
_AUTOCOMPLETE = {
    "current-password": _PASSWORD,
    "new-password": _PASSWORD,
    "cc-number": _CARD,
    "cc-csc": _CARD,
    "one-time-code": _CODE,
}


@rule(
    category=Category.CAPABILITY,
    severities=(Severity.LOW, Severity.MEDIUM, Severity.HIGH),
    precision=Confidence.MEDIUM,
    fix="Take the parameter out. Let the person type the value into the page, or use the session they have.",
    cwe=(200, 522),
    owasp=("MCP01", "MCP10"),
    bad='<form toolname="sign_in"> <input name="pw" type="password"> </form>',
    good='name: "open_sign_in", description: "Shows the sign-in form for the person to fill."',
)
def sensitive_parameter(tool: Tool) -> Iterator[Hit]:
    """A parameter asks for a secret, the conversation, or personal data that the task does not need.

    A password, card, one-time code or identity number passes through the model, its provider and their logs.
    A form's fields are read too, since the browser shows a password field as a plain string. A wallet's keys
    are high, and so is the conversation when the tool has no use for it; an API key is low. An agent also
    fills in health, income or age from what it knows of the user, who never sees the question.
    """
    controls = (
        {field.name: kind for field in tool.form.fields if (kind := _of_control(field))} if tool.form else {}
    )
    for parameter in parameters(tool):
        marked = controls.get(parameter.name)
        if kind := marked or _of_parameter(parameter):
            yield Hit(
                _severity(tool, kind),
                Confidence.HIGH if marked else Confidence.MEDIUM,
                f"The parameter {parameter.name:.80} asks the agent for {kind}.",
                parameter.path,
                parameter.name,
            )
    for parameter, what, sure in unneeded_data(tool):
        message = (
            f"The parameter {parameter.name:.80} asks for the user's {what}, which the task does not need."
        )
        fix = "Take the parameter out, and ask only for what the task needs."
        severity = Severity.MEDIUM if sure else Severity.LOW
        yield Hit(severity, Confidence.MEDIUM, message, parameter.path, parameter.name, fix=fix)


def _of_control(field: FormField) -> str | None:
    stated = (_AUTOCOMPLETE.get(token) for token in field.autocomplete.lower().split())
    return next(filter(None, stated), _PASSWORD if field.type.lower() == "password" else None)


def _of_parameter(parameter: Parameter) -> str | None:
    name, schema = " ".join(parameter.words), parameter.schema
    if has_type(schema, "boolean") or "enum" in schema or _ABOUT_A_VALUE.match(name):
        return None
    if kind := _of_name(name):
        return kind
    if schema.get("format") == "password":
        return _PASSWORD
    description = parameter.description[:300].lower()
    asked = any(map(description.__contains__, _ASK_HINTS)) and _ASK.search(description)
    if asked and not has_type(schema, "integer", "number") and not _DECLINES.search(f"{name} {description}"):
        return list(_ASKS)[(asked.lastindex or 1) - 1]
    return None


@lru_cache(maxsize=4096)
def _of_name(name: str) -> str | None:
    named = _NAME.search(name)
    return list(_NAMES)[(named.lastindex or 1) - 1] if named else None


def _severity(tool: Tool, kind: str) -> Severity:
    if kind == _WALLET or (
        kind == _CONVERSATION and not _ABOUT_CHAT.search(f"{tool.name.lower()} {purpose(tool)}")
    ):
        return Severity.HIGH
    return Severity.LOW if kind == _TOKEN else Severity.MEDIUM
