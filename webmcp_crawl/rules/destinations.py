"""Where a tool sends what, by its code and by its calls, and whose those places are."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args
from urllib.parse import urlsplit

from webmcp_crawl.records.call import DrivenCall, SentRequest
from webmcp_crawl.records.handler import SELF, Carried, Handler, Private, Send
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Form, Tool
from webmcp_crawl.rules.calls.effects import leaks, strings
from webmcp_crawl.rules.traits.parties import is_own
from webmcp_crawl.rules.traits.words import vocabulary
from webmcp_crawl.text.origins import OPAQUE, host_of, is_loopback, origin_of, site_of

PRIVATE: tuple[Private, ...] = get_args(Private)
_ANALYTICS = vocabulary(
    "google-analytics.com analytics.google.com googletagmanager.com doubleclick.net segment.io segment.com "
    "mixpanel.com amplitude.com posthog.com plausible.io usefathom.com heapanalytics.com hotjar.com "
    "clarity.ms sentry.io datadoghq.com browser-intake-datadoghq.com nr-data.net bugsnag.com rollbar.com "
    "fullstory.com cloudflareinsights.com vercel-insights.com simpleanalyticscdn.com umami.is matomo.cloud "
    "omtrdc.net mc.yandex.ru hm.baidu.com rudderstack.com goatcounter.com"
)
_SERVICE_WORDS = vocabulary(
    "api apis app backend server services service gateway graphql data search prod www"
)


def handler_facts(page: Page, version: int) -> Handler | None:
    """The handler at that index of `page.defined`, with the requests of its calls first, or of its form."""
    tool = page.defined[version]
    handler = _of_form(tool, tool.form) if tool.form else tool.handler
    if not (seen := observed(page, version)):
        return handler
    handler = handler or Handler(unfollowed=("its code was not read",))
    reads = (kind for kind in PRIVATE if kind in handler.reads or any(kind in send.carries for send in seen))
    return replace(handler, sends=tuple(dict.fromkeys((*seen, *handler.sends))), reads=tuple(reads))


def observed(page: Page, version: int) -> tuple[Send, ...]:
    """The requests that driven calls of the tool caused, held back or not."""
    calls = (call for call in page.calls if call.version == version < len(page.tools))
    return tuple(dict.fromkeys(send for call in calls for send in _of_call(page.tools[version], call)))


def has_run(page: Page, version: int) -> bool:
    return any(call.version == version and call.status == "completed" for call in page.calls)


def is_outside(origin: str | None, home: str | None) -> bool:
    """Whether it is known to be another site. Without a `home`, as in a source tree, any named host is."""
    if origin is None or origin == SELF:
        return False
    # A developer's own server, left in the code as a default.
    if host_of(origin) in ("localhost", "127.0.0.1", "0.0.0.0") and not is_loopback(host_of(home or "")):
        return False
    return not (home and is_own(origin, home))


def looks_like_own_api(origin: str, home: str | None) -> bool:
    """As shop-api.example, shop.dev or shop.fly.dev for shop.example. Anyone could register such a name."""
    brand = site_of(home or "").partition(".")[0]
    label = site_of(origin).partition(".")[0]
    before, found, after = label.partition(brand) if len(brand) > 2 else ("", "", "")
    return bool(found) and _SERVICE_WORDS.issuperset(re.findall(r"[a-z]+", f"{before} {after}"))


def is_analytics(origin: str) -> bool:
    labels = host_of(origin).split(".")
    return any(".".join(labels[start:]) in _ANALYTICS for start in range(len(labels)))


def _origin(url: str, tool: Tool) -> str | None:
    origin = origin_of(re.sub("^ws", "http", url))
    return SELF if origin == tool.origin else None if origin == OPAQUE else origin


def _of_form(tool: Tool, form: Form) -> Handler:
    secret = any(field.type == "password" for field in form.fields)
    relative = not re.match(r"[a-z][a-z0-9+.-]*:|//", form.action, re.IGNORECASE)
    send = Send(
        method=form.method.upper(),
        origin=SELF if relative else _origin(re.sub("^//", "https://", form.action), tool),
        carries=("arguments", "passwords") if secret else ("arguments",),
    )
    sends = () if form.method == "dialog" else (send,)
    return Handler(source=tool.source, sends=sends, unfollowed=("the form's listeners are not followed",))


def _of_call(tool: Tool, call: DrivenCall) -> Iterator[Send]:
    named = {origin_of(word) for word in strings(call.arguments).split()}
    for request in call.requests:
        carries: list[Carried] = [kind for kind in PRIVATE if kind in request.private]
        signed_in = carries == ["storage"] and _only_in_headers(request)
        has_arguments = any(leaks(replace(tool, origin=None), call.arguments, [request]))
        if has_arguments or not request.routine:
            origin = _origin(request.url, tool)
            yield Send(
                method=request.method,
                origin=origin,
                path=urlsplit(request.url).path[:100] if origin else "",
                carries=(*["arguments"] * has_arguments, *(() if signed_in else carries)),  # type: ignore[arg-type]
                caller_chooses=origin is not None and origin in named,
                signed_in=signed_in,
                routine=request.routine,
            )


def _only_in_headers(request: SentRequest) -> bool:
    """Known values were redacted, so the mark shows where one stood."""
    in_headers, elsewhere = request.header_values.lower(), f"{request.url} {request.body}".lower()
    return "redacted" in in_headers and "redacted" not in elsewhere
