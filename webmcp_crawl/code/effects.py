"""What the browser's own functions and properties do, and the facts that a handler's use of them adds."""

import base64
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from webmcp_crawl.code import flows
from webmcp_crawl.code.flows import HOME, Flow, either, joined, literal, made_of, nothing
from webmcp_crawl.code.values import GAP
from webmcp_crawl.records.handler import Private, Send, Sink, Written

MemberOf = Callable[[Flow, str], Flow]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


GLOBALS = _names(
    "window globalThis self top parent document navigator location history localStorage sessionStorage "
    "cookieStore console performance crypto fetch open eval Function XMLHttpRequest WebSocket EventSource "
    "Image Request Headers Response URL URLSearchParams FormData Blob File AbortController AbortSignal "
    "TextEncoder TextDecoder DOMParser DOMException Event CustomEvent KeyboardEvent MouseEvent Object Array "
    "JSON Math String Number Boolean BigInt Symbol Promise Date Map Set WeakMap WeakSet RegExp Intl CSS "
    "Error TypeError RangeError SyntaxError Uint8Array ArrayBuffer parseInt parseFloat isNaN isFinite atob "
    "btoa encodeURI encodeURIComponent decodeURI decodeURIComponent escape unescape structuredClone "
    "setTimeout clearTimeout setInterval clearInterval queueMicrotask requestAnimationFrame getComputedStyle "
    "matchMedia alert confirm prompt NaN Infinity Reflect"
)
# Methods of built-in values. Those that give their receiver's text back, or one of its items:
_KEEPING = _names(
    "toString valueOf trim trimStart trimEnd toLowerCase toUpperCase normalize find findLast at catch finally"
)
_COPYING = _names("slice filter concat flat split toSorted toReversed values")
# Their result is what their callback returns.
MAPPING = _names("then map flatMap reduce from")
_TESTING = _names("startsWith endsWith includes indexOf has test match")
_READING = _names(
    "forEach some every findIndex findLastIndex lastIndexOf keys entries get getAll join replace replaceAll "
    "substring substr charAt charCodeAt codePointAt padStart padEnd repeat matchAll search exec "
    "localeCompare toFixed toPrecision toJSON toISOString toUTCString toDateString toLocaleString "
    "toLocaleDateString toLocaleTimeString toLocaleLowerCase getTime getFullYear getMonth getDate getDay "
    "getHours getMinutes getUTCFullYear getUTCMonth getUTCDate getUTCDay getUTCHours getUTCMinutes "
    "getMilliseconds getSeconds getTimezoneOffset hasOwnProperty json text blob arrayBuffer clone encode "
    "decode format querySelector querySelectorAll getElementById getElementsByTagName getElementsByClassName "
    "getElementsByName closest matches contains getAttribute hasAttribute getBoundingClientRect cloneNode "
    "getPropertyValue parseFromString resolvedOptions getSelection throwIfAborted requestUserInteraction"
)
_CHANGING = _names(
    "push pop shift unshift splice sort reverse fill set add delete clear append prepend appendChild "
    "insertBefore remove removeChild replaceChildren replaceWith toggle setAttribute removeAttribute "
    "setProperty setRequestHeader setDate setMonth setHours setMinutes setFullYear setTime abort focus blur "
    "scrollIntoView scrollTo scrollBy showModal addEventListener removeEventListener"
)
_RAISING = _names("click submit requestSubmit dispatchEvent postMessage")
BUILT_IN_METHODS = _KEEPING | _COPYING | MAPPING | _TESTING | _READING | _CHANGING | _RAISING
_VERBS = _names("get head post put patch delete")
_STORES = ("localStorage", "sessionStorage")
_SOURCES: dict[str, Private] = {
    "document.cookie": "cookies",
    **dict.fromkeys(("cookieStore.get", "cookieStore.getAll"), "cookies"),
    **dict.fromkeys(("navigator.clipboard.read", "navigator.clipboard.readText"), "clipboard"),
}
_WRITERS: dict[str, Written] = {
    **dict.fromkeys(("cookieStore.set", "cookieStore.delete"), "cookies"),
    **dict.fromkeys(("navigator.clipboard.write", "navigator.clipboard.writeText"), "clipboard"),
    **{f"{store}.{name}": "storage" for store in _STORES for name in ("setItem", "removeItem", "clear")},
    **{f"history.{name}": "navigation" for name in ("pushState", "replaceState", "back", "forward", "go")},
    "location.reload": "navigation",
}
_PREFERENCE = re.compile(r"theme|lang|locale|currency|colou?r|consent|debug|mode$|url$", re.IGNORECASE)
_PASSWORD = re.compile(r"passw(or)?d", re.IGNORECASE)
_CREDENTIAL_HEADER = re.compile(r"authorization|api-?key|token", re.IGNORECASE)
_SCHEME_ONLY = re.compile(r"https?(:/*)?|:?//")
_MAX_SENDS = 50


@dataclass(slots=True)
class Facts:
    """What has been met so far, each thing once and in order."""

    sends: dict[Send, None] = field(default_factory=dict)
    reads: set[Private] = field(default_factory=set)
    writes: set[Written] = field(default_factory=set)
    sinks: set[Sink] = field(default_factory=set)
    unfollowed: dict[str, None] = field(default_factory=dict)

    def read(self, what: Private) -> Flow:
        self.reads.add(what)
        return Flow(frozenset({what}))

    def send(self, method: Flow, url: Flow, *payload: Flow, signed_in: bool = False) -> Flow:
        carries = made_of(url, *payload).carries
        self.reads.update(each for each in carries if each != "arguments" and each != "result")
        for text in (text for text in url.texts or (GAP,) if not text.startswith(("data:", "blob:"))):
            origin, path = flows.destination(text)
            for verb in method.texts or ("GET",):
                send = Send(
                    method=verb.upper() if re.fullmatch("[A-Za-z]{3,10}", verb) else None,
                    origin=origin,
                    path=path,
                    carries=tuple(sorted(carries)),
                    caller_chooses=flows.chooses_host(text),
                    signed_in=signed_in,
                )
                if len(self.sends) < _MAX_SENDS:
                    self.sends[send] = None
                else:
                    self.unfollowed[f"it makes more than {_MAX_SENDS} requests"] = None
        return Flow()

    def sink(self, kind: Sink, *given: Flow) -> Flow:
        self.writes.add("page")
        if any(flow.has_argument for flow in given):
            self.sinks.add(kind)
        if kind == "eval":
            self.unfollowed["it runs text as code"] = None
        return made_of(*given)

    def navigate(self, url: Flow) -> Flow:
        self.writes.add("navigation")
        if any(map(flows.chooses_host, url.texts)):
            self.sinks.add("navigation")
        return self.send(nothing(), url) if url.carries - {"arguments"} else Flow()


def global_named(name: str) -> Flow:
    if name in _STORES:
        return Flow(frozenset({"storage"}), api=name)
    texts = (f"{HOME}/{GAP}",) if name == "location" else (GAP,)
    return Flow(texts=texts, api="window" if name in ("globalThis", "self", "top", "parent") else name)


def property_of(facts: Facts, owner: Flow, key: str) -> Flow | None:
    """A property of something that is the browser's, where it is more than an unknown value."""
    api = f"{owner.api}.{key}"
    if (owner.api == "window" and key in GLOBALS) or api == "document.location":
        return global_named(key)
    if api == "document.cookie":
        return facts.read("cookies")
    if api in ("location.origin", "location.host", "location.hostname"):
        return Flow(texts=(HOME,))
    if api in ("location.href", "location.pathname", "document.URL", "document.baseURI"):
        return Flow(texts=(f"{HOME}/{GAP}",))
    if api == "location.protocol":
        return literal("https:")
    if api in ("new URL.href", "new URL.searchParams"):
        return owner
    if api in ("new URL.origin", "new URL.host", "new URL.hostname", "new URL.protocol"):
        owner.mark_checked()
    if owner.api in _STORES and key not in ("getItem", "setItem", "removeItem", "clear", "key", "length"):
        return _stored(facts, literal(key))
    return None


def assign(facts: Facts, owner: Flow, key: str, value: Flow) -> None:
    api = f"{owner.api}.{key}"
    if api == "document.cookie":
        facts.writes.add("cookies")
    elif owner.api in _STORES:
        facts.writes.add("storage")
    elif api in ("location.href", "window.location", "document.location"):
        facts.navigate(value)
    elif owner.api == "location":
        facts.writes.add("navigation")
    elif key in ("innerHTML", "outerHTML", "srcdoc"):
        facts.sink("html", value)
    elif owner.api == "<script>" and key in ("text", "textContent"):
        facts.sink("eval", value)
    elif key == "src" and owner.api in ("new Image", "<img>", "<script>", "<iframe>"):
        facts.send(nothing(), value)
    elif not owner.fresh:
        facts.writes.add("page")


def call(facts: Facts, api: str, given: Sequence[Flow], member: MemberOf) -> Flow | None:
    """A call of the function at that path from `window`, with or without `new`. None if it is not known."""
    first, second, *_ = *given, nothing(), nothing()
    if api == "fetch":
        if first.api == "new Request":
            second = either([first.members.get("init", second), second])
        return _request(facts, member(second, "method"), first, second, member)
    if api == "navigator.sendBeacon":
        return facts.send(literal("POST"), first, second)
    if api in ("WebSocket", "EventSource"):
        facts.send(nothing(), first)
        return Flow(texts=first.texts, api=f"new {api}", fresh=True)
    if api in ("open", "location.assign", "location.replace"):
        return facts.navigate(first)
    if api in ("eval", "Function") or (api in ("setTimeout", "setInterval") and first.has_argument):
        return facts.sink("eval", *given)
    if api in ("document.write", "document.writeln"):
        return facts.sink("html", *given)
    if api in _SOURCES:
        return facts.read(_SOURCES[api])
    if api in _WRITERS:
        facts.writes.add(_WRITERS[api])
        return nothing()
    if api.partition(".")[0] in _STORES:
        return _stored(facts, first)
    if api == "document.createElement":
        return Flow(api=f"<{(first.constant or '').lower()}>", fresh=True)
    if api in ("URL", "Request"):
        based = api == "URL" and second.texts and all(map(flows.is_relative, first.texts))
        texts = joined([second, literal("/"), first]).texts if based else first.texts
        made = Flow(made_of(*given).carries, texts, api=f"new {api}", fresh=True)
        made.owner = first if first.has_argument else None
        made.members = {"init": second} if api == "Request" else {}
        return made
    if api in ("String", "Promise.resolve", "Promise.all", "Object.freeze", "structuredClone", "Headers"):
        return first
    if api in ("Object.assign", "Object.defineProperty"):
        for other in given[1:]:
            _change(facts, first, other)
            first.members |= other.members
            first.closed &= other.closed
            first.texts = other.texts if other.is_whole else first.texts
        return first
    if api == "atob" and first.constant:
        with suppress(ValueError):
            return literal(base64.b64decode(first.constant + "==").decode("latin-1"))
    if api == "JSON.parse" and first.has_argument:
        return first
    root, _, method = api.partition(".")
    if root in ("window", "document", "navigator", "location", "history", "cookieStore", "Reflect"):
        return None
    if method.rpartition(".")[2] in _CHANGING:  # As in `Array.prototype.push.call`.
        return None
    if any(flow.api in _STORES for flow in given):
        facts.reads.add("storage")
    made = made_of(*given, fresh=True)
    made.api = "" if method else f"new {api}"
    return made


def request(facts: Facts, owner: Flow, name: str, given: Sequence[Flow], member: MemberOf) -> Flow | None:
    """A request by XMLHttpRequest, a socket, or a client in the style of axios, known by its arguments."""
    first, second, *_ = *given, nothing(), nothing()
    if name == "open" and owner.api == "new XMLHttpRequest":
        owner.members |= {"method": first, "url": second}
        return nothing()
    if name == "send" and owner.api == "new XMLHttpRequest":
        return facts.send(owner.members.get("method", Flow()), owner.members.get("url", Flow()), owner, first)
    if name == "send" and owner.api == "new WebSocket":
        return facts.send(literal("SEND"), owner, first)
    if name in _VERBS and not (owner.fresh or owner.api) and any(map(_looks_like_url, first.texts)):
        body, options = (second, either(given[2:3])) if name.startswith("p") else (nothing(), second)
        return _request(facts, literal(name), first, options, member, body)
    if name in ("ajax", "axios") and "url" in first.members:
        method = either([member(first, "method"), member(first, "type")])
        return _request(facts, method, first.members["url"], first, member)
    return None


def method(facts: Facts, owner: Flow, name: str, given: Sequence[Flow]) -> Flow | None:
    """A method that built-in values have, on a value whose own code is not known."""
    first = given[0] if given else nothing()
    if name in ("insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment"):
        return facts.sink("html", *given[-1:])
    if name in _RAISING:
        facts.writes.add("page")
        facts.unfollowed[f"it calls {name}, and the listeners are not followed"] = None
        return Flow()
    if name == "setAttribute" and len(given) > 1:
        assign(facts, owner, first.constant or "", given[1])
    if name == "setRequestHeader" and _CREDENTIAL_HEADER.search(first.constant or ""):
        return nothing()
    if name in _CHANGING:
        _change(facts, owner, made_of(*given))
        if owner.api == "[]" and given:
            owner.members["added"] = either([owner.members.get("added", nothing()), *given])
        return owner
    if name.startswith(("querySelector", "getElement")) and _PASSWORD.search("".join(first.texts)):
        # Finding the field is not yet reading it.
        return Flow(frozenset({"passwords"}))
    if name in _TESTING and not _SCHEME_ONLY.fullmatch(first.constant or ""):
        owner.mark_checked()
        first.mark_checked()
    if name in _TESTING:
        return Flow()
    if name in _KEEPING:
        return item_of(owner) if name in ("find", "findLast", "at") else owner
    if name == "concat" and owner.api != "[]":
        return joined([owner, *given])
    if name == "join" and owner.api == "[]" and not owner.carries and first.constant is not None:
        return joined([piece for item in owner.members.values() for piece in (first, item)][1:])
    if name == "join":
        return joined([item_of(owner), Flow()])
    if name == "replace" and not owner.has_argument:
        # Most often it trims a slash from a base URL.
        return Flow(made_of(owner, *given).carries, joined([owner, Flow()]).texts)
    if name in _COPYING and owner.api == "[]":
        return flows.listed([item_of(owner), *map(item_of, given)])
    return (
        made_of(owner, *given, fresh=name in _COPYING or name == "json") if name in BUILT_IN_METHODS else None
    )


def item_of(owner: Flow) -> Flow:
    """Any one item of a list."""
    if owner.api == "[]" and owner.members:
        return either(owner.members.values())
    return Flow(owner.carries, (flows.ARGUMENT,) if owner.texts == (flows.ARGUMENT,) else (GAP,), owner=owner)


def _change(facts: Facts, owner: Flow, by: Flow) -> None:
    owner.take_in(by)
    if not owner.fresh:
        facts.writes.add("page")


def _stored(facts: Facts, key: Flow) -> Flow:
    return Flow() if _PREFERENCE.search(key.constant or "") else facts.read("storage")


def _looks_like_url(text: str) -> bool:
    return re.match(rf"https?://|[{GAP}{HOME}]?/[\w{GAP}]", text) is not None


def _request(facts: Facts, verb: Flow, url: Flow, options: Flow, member: MemberOf, *body: Flow) -> Flow:
    """A stored token in a header such as `Authorization` is how a site signs in to its API."""
    headers = options.members.get("headers") or member(options, "headers")
    tokens = [value for key, value in headers.members.items() if _CREDENTIAL_HEADER.search(key)]
    if not tokens or "cookies" in headers.carries:
        return facts.send(verb, url, options, *body)
    rest = [
        *(value for key, value in options.members.items() if key != "headers"),
        *(value for value in headers.members.values() if value not in tokens),
    ]
    return facts.send(verb, url, *rest, *body, signed_in="storage" in headers.carries)
