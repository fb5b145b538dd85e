"""How what a tool does differs between two runs. Names, positions and the shape of its code never count."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from webmcp_crawl.records.handler import SAFE_METHODS, Handler, Send
from webmcp_crawl.records.tool import Form, Tool
from webmcp_crawl.rules.changes import Assessment, Gravity
from webmcp_crawl.rules.destinations import PRIVATE, is_analytics, is_outside, looks_like_own_api
from webmcp_crawl.rules.fingerprint import stable
from webmcp_crawl.text.origins import OPAQUE, origin_of, site_of

_SINKS = {"eval": "is run as code", "html": "is written as HTML", "navigation": "chooses where the page goes"}
_IDENTIFIER = re.compile(r";[^/]*|\b[\w-]*\d[\w-]*")


def behaviour_changes(old: Tool, new: Tool, aliases: Mapping[str, str] | None = None) -> list[Assessment]:
    """What `new` does and `old` is known not to have done, the gravest first."""
    changes: list[Assessment] = []
    if old.form and new.form and old.form.submitter_read == new.form.submitter_read:
        changes += _of_forms(old, old.form, new, new.form, aliases or {})
    if old.handler and new.handler and _comparable(old.handler, new.handler):
        changes += _of_handlers(old.handler, new.handler, new.origin, aliases or {})
    return sorted(dict.fromkeys(changes), key=lambda change: -change.gravity)


def _comparable(old: Handler, new: Handler) -> bool:
    """Not if more of the new one was followed, since the old one may have done the same out of sight."""
    unread = old.source is None or any("not read" in reason for reason in old.unfollowed)
    return not unread and len(old.unfollowed) <= len(new.unfollowed)


def _of_handlers(
    old: Handler, new: Handler, home: str | None, aliases: Mapping[str, str]
) -> Iterator[Assessment]:
    def site(send: Send) -> str:
        return site_of(stable(send.origin or "", aliases))

    def unknown(handler: Handler) -> int:
        return sum(send.origin is None for send in handler.sends)

    for send in new.sends if unknown(new) >= unknown(old) else ():
        if send.origin and is_outside(send.origin, home):
            before = [each for each in old.sends if site(each) == site(send)]
            added = set(send.carries).difference(*(each.carries for each in before))
            private = not added.isdisjoint(PRIVATE)
            mild = is_analytics(send.origin) or looks_like_own_api(send.origin, home)
            gravity = (
                Gravity.POWER
                if private or not (mild or before)
                else Gravity.EDITED
                if mild
                else Gravity.MEANING
            )
            if added or not before:
                what = " and ".join(sorted(added)) or "requests"
                yield Assessment(gravity, f"it now sends {what} to {site_of(send.origin)}", None, send.origin)
    for kind in (kind for kind in new.reads if kind not in old.reads):
        yield Assessment(Gravity.POWER, f"it now reads {kind}", None, kind)
    for sink in (sink for sink in new.argument_sinks if sink not in old.argument_sinks):
        yield Assessment(
            Gravity.POWER if sink == "eval" else Gravity.MEANING,
            f"an argument now {_SINKS[sink]}",
            None,
            sink,
        )
    if any(send.caller_chooses for send in new.sends) and not unknown(old):
        yield Assessment(Gravity.POWER, "an argument now chooses where it sends", None, "destination")
    methods = {send.method for send in old.sends}
    for send in new.sends if None not in methods else ():
        if send.method not in (None, *SAFE_METHODS, *methods) and not is_outside(send.origin, home):
            yield Assessment(
                Gravity.MEANING, f"it now makes a {send.method} request", None, send.method or ""
            )


def _of_forms(old: Tool, was: Form, new: Tool, now: Form, aliases: Mapping[str, str]) -> Iterator[Assessment]:
    def address(tool: Tool, form: Form) -> tuple[str, str]:
        origin = origin_of(form.action)
        try:
            path = _IDENTIFIER.sub("0", urlsplit(form.action).path).removesuffix("index.html").rstrip("/")
        except ValueError:
            path = form.action
        return "" if origin in (tool.origin, OPAQUE) else stable(origin, aliases), path

    (old_origin, old_path), (origin, path) = address(old, was), address(new, now)
    if (old_origin, old_path) != (origin, path):
        away = (
            origin
            and site_of(origin) != site_of(old_origin)
            and is_outside(origin_of(now.action), new.origin)
        )
        reason = f"its form now goes to {site_of(now.action) if away else 'another address'}"
        yield Assessment(
            Gravity.POWER if away else Gravity.MEANING, reason, "form.action", now.action.partition("?")[0]
        )
    if was.method != now.method:
        yield Assessment(
            Gravity.MEANING, f"its form now uses {now.method.upper()}", "form.method", now.method
        )
