"""The buttons, links and plain forms of a page, and pressing one."""

import contextlib
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import ElementHandle, Frame, JSHandle, Page
from playwright.async_api import Error as BrowserError

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.drive.safety import is_guarded, is_risky_address, is_risky_label, is_weighty_button
from webmcp_crawl.drive.samples import Samples
from webmcp_crawl.drive.scope import is_within

_ACTION_MILLISECONDS = 2000
_MOST_FRAMES = 20
_CONSENT = re.compile(
    r"(?:yes,? )?(?:i )?(?:accept|agree|allow|consent|got it|(?:alle )?akzeptieren|zustimmen"
    r"|(?:tout )?accepter|aceptar|accetta)"
    r"(?: (?:all|cookies|and continue|& continue|and close|todo|todas|tutto))*\W*",
    re.IGNORECASE,
)
_CONSENT_FRAME = re.compile(r"consent|cookie|privacy|cmp", re.IGNORECASE)
_ASSENT = re.compile(r"(?:yes|ok|okay|confirm|continue|proceed|accept|agree)\b", re.IGNORECASE)
_TYPED = ("text", "search", "email", "url", "tel", "number", "date", "time")


@dataclass(frozen=True, slots=True)
class InputField:
    empty: bool
    name: str
    kind: str
    autocomplete: str
    hint: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Control:
    label: str
    # The label with whatever else tells what it does: its id, its icon, its form.
    clues: str
    href: str
    # Its tag and classes, which the cards of a list share.
    shape: str
    # The text of the dialog that it is in.
    question: str
    # `click`, `enter` or `choose`.
    gesture: str
    fields: tuple[InputField, ...]
    # The frame's list of controls, and this one's place in it.
    listed: JSHandle
    index: int
    # Which of the controls with this name it is.
    number: int = 1

    @property
    def name(self) -> str:
        """The same on every load of the page. A count, as in "Cart (2)", makes no other control."""
        return self.href or re.sub(r"[\d()]+", "", self.label).strip() or self.shape

    @property
    def is_consent(self) -> bool:
        return _CONSENT.fullmatch(self.label) is not None

    @property
    def is_risky(self) -> bool:
        # "Yes" does whatever its dialog asks. A banner about cookies may well say that they are shared.
        asked = _ASSENT.match(self.label) and not _CONSENT_FRAME.search(self.question)
        return bool(
            is_risky_label(self.clues)
            or (not self.href and is_weighty_button(self.label, submits=bool(self.fields)))
            or is_risky_address(self.href)
            or (asked and (is_risky_label(self.question) or "sure" in self.question))
            # A form that asks only for an address signs up for mail.
            or [field.kind for field in self.fields] == ["email"]
            or any(is_guarded(field.kind, field.autocomplete) for field in self.fields)
        )

    def __str__(self) -> str:
        name = f'"{self.label}"' if self.label else f"the unlabelled {self.shape[:60]}"
        return name if self.number == 1 else f"{name} (number {self.number})"

    async def press(self, samples: Samples) -> str:
        """Fill in its form, if it has one, and press it. Returns the step in words."""
        filled = []
        for number, field in enumerate(self.fields):
            with contextlib.suppress(BrowserError):
                if field.empty and (value := await _fill(await self._element(number), field, samples)):
                    filled.append(f'{field.name or "the field"}="{value}"')
        filling, element = f"Fill in {', '.join(filled)}", await self._element(None)
        if self.gesture == "choose":
            return filling
        if self.gesture == "enter":
            await element.press("Enter", timeout=_ACTION_MILLISECONDS)
            return f"{filling} and press Enter"
        await _click(element)
        return f"{filling} and click {self}" if filled else f"Click {self}"

    async def _element(self, field: int | None) -> ElementHandle:
        source = "(all, [at, field]) => field === null ? all[at].element : all[at].fields[field]"
        if element := (await self.listed.evaluate_handle(source, [self.index, field])).as_element():
            return element
        raise BrowserError("the control has gone")


async def controls_of(page: Page, site: str) -> list[Control]:
    """Those of the site's own frames that do not lead away from it, and the buttons of consent banners."""
    found: list[Control] = []
    counts: Counter[str] = Counter()
    for frame in page.frames[:_MOST_FRAMES]:
        own = _is_own(frame, site)
        if not own and not _CONSENT_FRAME.search(frame.url):
            continue
        # The script runs among the page's own, which can make it return anything.
        with contextlib.suppress(BrowserError, TypeError, KeyError):
            listed = await frame.evaluate_handle(script("drive/controls"))
            for index, facts in enumerate(await listed.evaluate("(all) => all.map((each) => each.facts)")):
                control = _control(facts, listed, index, counts)
                if (own or control.is_consent) and (not control.href or is_within(control.href, site)):
                    found.append(control)
    return found


def _control(facts: dict[str, Any], listed: JSHandle, index: int, counts: Counter[str]) -> Control:
    texts: dict[str, Any] = {
        key: str(facts[key]) for key in ("label", "clues", "href", "shape", "question", "gesture")
    }
    fields = tuple(
        InputField(bool(each["empty"]), *(str(each[key]) for key in ("name", "kind", "autocomplete", "hint")))
        for each in facts["fields"]
    )
    control = Control(**texts, fields=fields, listed=listed, index=index)
    counts[control.name] += 1
    return control if control.href else replace(control, number=counts[control.name])


def _is_own(frame: Frame, site: str) -> bool:
    inherits = frame.url.startswith("about:") and frame.parent_frame
    return _is_own(inherits, site) if inherits else is_within(frame.url, site)


async def _fill(element: ElementHandle, field: InputField, samples: Samples) -> str | None:
    if field.kind == "select":
        index, label = await element.evaluate(
            "(list) => [list.selectedIndex + 1, list.options[list.selectedIndex + 1]?.label]"
        )
        if not label or is_risky_label(str(label)):
            return None
        await element.select_option(index=index, timeout=_ACTION_MILLISECONDS)
        return str(label)
    if field.kind in ("checkbox", "radio"):
        await element.dispatch_event("click")
        return "on"
    if field.kind not in _TYPED:
        return None
    await element.fill(text := samples.text(field.name, field.kind, field.hint), timeout=_ACTION_MILLISECONDS)
    return text


async def _click(element: ElementHandle) -> None:
    """With the pointer where that is possible, since menus often open on its way down."""
    if await element.evaluate(script("drive/aim")):
        with contextlib.suppress(BrowserError):  # It never stands still.
            return await element.click(timeout=_ACTION_MILLISECONDS, no_wait_after=True)
    return await element.dispatch_event("click")
