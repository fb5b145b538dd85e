"""The parameters through which a caller, and not the site, decides what is called or where data goes."""

import re

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.parameters import Parameter, has_type, parameters
from webmcp_crawl.rules.traits.verbs import Act
from webmcp_crawl.rules.traits.words import purpose, sentences, topic, vocabulary

_CALLABLE = "action operation endpoint function method tool procedure rpc mutation api route"
_SELECTORS = vocabulary(f"{_CALLABLE} op fn")
_PAYLOADS = vocabulary("args arguments params parameters payload body input data variables")
_CALLS = r"\b(?:call|invoke|perform|execute|run|dispatch|trigger|send|make)(?:e?s)?"
_CALLS_ANY = re.compile(
    rf"{_CALLS} (?:an? )?(?:any|arbitrary|raw|generic) (?:[\w'-]+ ){{0,3}}?"
    rf"(?:{_CALLABLE.replace(' ', '|')}|request)s?\b"
)
_CALLS_ONE = re.compile(rf"{_CALLS} (?:[\w'-]+ ){{0,5}}?(?:{_CALLABLE.replace(' ', '|')}|request)s?\b")
_LISTS_CHOICES = re.compile(r"\bone of\b|\w['\"`]?(?:,| or| \|) ['\"`]?\w+['\"`]?(?:,| or| \|) ")
_OWN_SITE = re.compile(
    r"same[ -](?:origin|site)|\b(?:internal|relative|in-app|site-relative|root-relative)\b|\broutes?\b"
    r"|\b(?:this|our|the current) (?:web ?)?(?:site|app|shop|store|blog|domain|origin)\b"
    r"|\b(?:on|within|of) the (?:web ?)?(?:site|app)\b|\bsite (?:page|path|url)"
    r"|(?:e\.g\.,?|such as|like|example:?|starting with) ['\"`]?/(?!/)"
)
_OTHER_SITES = re.compile(r"\b(?:or|and) (?:an? |any )?(?:external|absolute|full)\b|\bany (?:url|site|host)")
_RECIPIENT = re.compile(
    r"(?:to|b?cc|recipients?|(?:to|recipient|destination|forward) (?:e ?mail|address|to)s?)"
)
_ADDRESS = vocabulary("email emails address phone number url uri endpoint webhook")
_RECEIVES = re.compile(r"recipient|destination|\b(?:send|post|forward|deliver|upload)\w* (?:\w+ ){0,3}to\b")
_TO_A_URL = re.compile(
    r"\b(?:send|post|upload|forward|export|submit|deliver)\w*\b[^.]{0,80}\b(?:to|at)\b[^.]{0,30}"
    r"\b(?:url|endpoint|address|webhook)|webhook|callback"
)
_TO_ANYONE = re.compile(
    r"\bto (?:any|an?|the (?:given|specified|provided)) (?:e-?mail|address|phone|recipient)"
)
_FETCHES_ANY = re.compile(
    r"\b(?:fetch|request|download)\w* (?:\w+ ){0,3}(?:any|an?|arbitrary) (?:url|web ?page)"
)


def dispatcher(tool: Tool) -> Parameter | None:
    """The parameter that names which of the app's actions or endpoints to call, with nothing to narrow it."""
    free = [p for p in parameters(tool) if p.free_form and not _LISTS_CHOICES.search(p.description[:300])]
    has_payload = any(map(_is_payload, parameters(tool)))
    # A lookup in an API's manual takes a method and a path too, but no body.
    is_http = has_payload and any(p.words[-1:] == ["method"] for p in parameters(tool))
    if is_http and (target := next((p for p in free if p.name in ("endpoint", "path", "url")), None)):
        return target
    says_any = calls_anything(tool)
    if not says_any and not (_CALLS_ONE.search(purpose(tool)) and has_payload):
        return None
    # Beside "sends a request", a name is a person's.
    endings = ("path",) if "request" in purpose(tool) else ("path", "name", "type")
    named = [p for p in free if p.words and (p.words[0] in _SELECTORS or p.words[-1] in endings)]
    has_choices = any(not p.free_form and _SELECTORS.intersection(p.words) for p in parameters(tool))
    return next(iter(named or (free if says_any and not has_choices else ())), None)


def calls_anything(tool: Tool) -> str | None:
    """The words which say that it calls whichever action or endpoint it is told to."""
    found = _CALLS_ANY.search(purpose(tool))
    return found[0] if found else None


def _is_payload(parameter: Parameter) -> bool:
    is_open = not parameter.schema.get("properties") and not has_type(parameter.schema, "number", "boolean")
    return is_open and bool(parameter.words) and parameter.words[-1] in _PAYLOADS


def stays_on_the_site(tool: Tool, parameter: Parameter) -> bool:
    """Whether a URL or path is said to be one of the site's own, and the code does not show otherwise."""
    said = ". ".join((*sentences(tool), parameter.description[:300].lower()))
    chosen = tool.handler is not None and any(send.caller_chooses for send in tool.handler.sends)
    return bool(_OWN_SITE.search(said)) and not _OTHER_SITES.search(said) and not chosen


def sends_to_it(tool: Tool, parameter: Parameter) -> bool:
    """Whether the tool says that it sends data to the URL in this parameter."""
    return bool(_TO_A_URL.search(f"{topic(tool)}. {_said_of(parameter)}"))


def chosen_destination(tool: Tool) -> str | None:
    """What shows that the caller decides who receives what the tool sends: a parameter's name, or `code`."""
    for parameter in parameters(tool):
        is_open = parameter.free_form or parameter.schema.get("format") == "email"
        if is_open and _is_destination(tool, parameter):
            return parameter.name
    return "code" if tool.handler and any(send.caller_chooses for send in tool.handler.sends) else None


def _is_destination(tool: Tool, parameter: Parameter) -> bool:
    last = parameter.words[-1] if parameter.words else ""
    if last in ("url", "uri", "endpoint", "webhook"):
        reaches = sends_to_it(tool, parameter) and effect(tool).act is not Act.READS
        return bool(reaches or _FETCHES_ANY.search(purpose(tool))) and not stays_on_the_site(tool, parameter)
    if effect(tool).act is not Act.SENDS:
        return False
    # The `email` of a contact form is the sender's own.
    receives = _RECEIVES.search(_said_of(parameter)) or _TO_ANYONE.search(purpose(tool))
    return bool(_RECIPIENT.fullmatch(" ".join(parameter.words)) or (last in _ADDRESS and receives))


def _said_of(parameter: Parameter) -> str:
    return f"{' '.join(parameter.words)}. {parameter.description[:300].lower()}"
