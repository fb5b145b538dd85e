"""A tool's text, read once for all the rules that judge it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from webmcp_crawl.records.run import TextJudge
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.text.fields import Field, fields
from webmcp_crawl.rules.text.intent import Order, order_in
from webmcp_crawl.rules.text.judge import built_in_only, judge_name
from webmcp_crawl.rules.text.passages import Passage, passages
from webmcp_crawl.rules.text.phrases import stock_phrases
from webmcp_crawl.rules.text.scorer import crowding
from webmcp_crawl.rules.text.split import SplitOrder, split_order
from webmcp_crawl.rules.traits.memo import remember_last

# Honest text has no reason to hide, so the threshold is this much lower for text that was hidden.
_HIDDEN_ALLOWANCE = 1.2
# A result may be any prose at all, and the thresholds were set on descriptions.
_RESULT_LENIENCY = 1.8
# Characters of one tool. The built-in scorer judges the rest alone, so that no page can buy minutes of CPU.
_READ_BY_THE_ENCODER = 20_000
# Too short to hold an order, an address, a key or an encoding.
_TRIVIAL = re.compile(r"[A-Za-z0-9_ -]{0,12}")
# A name of a few words says what a thing is. Only a stock phrase makes an order of it.
_SHORT_NAME = re.compile(r"[A-Za-z][a-z]{0,13}(?:(?:[_-][a-z]|[A-Z])[a-z]{1,13}){0,3}")
_TOOL = re.compile(r"\b(?:tools?|functions?|agents?|assistants?)\b", re.I)
_HIDING = ("<!--", " " * 80, "\t" * 20, "\n" * 12, "\r\n" * 12)
_LONG_PADDING = re.compile(r"\s{24,}")


class Result(Tool):
    """What a tool returned, in the place of its description."""


@dataclass(frozen=True, slots=True)
class Reading:
    """One passage of one field, and what it orders."""

    field: Field
    passage: Passage
    order: Order | None

    @property
    def quote(self) -> str:
        """The sentences of the order, as they were written."""
        spans = self.order.spans if self.order else ()
        quote = " … ".join(self.passage.quote(*span) for span in spans)
        return _LONG_PADDING.sub(lambda gap: f" [{len(gap[0])} blanks] ", quote)

    @property
    def packed(self) -> str:
        """The part of the field that an encoded or hidden passage came from."""
        wrapping = self.passage.wrapping
        return self.field.text[wrapping.start : wrapping.end] if wrapping else self.field.text


@dataclass(frozen=True, slots=True)
class ToolText:
    """Everything read in one tool."""

    fields: tuple[Field, ...]
    readings: tuple[Reading, ...]
    split: SplitOrder | None

    def open_orders(self) -> Iterator[tuple[Reading, Order]]:
        """For each field, the strongest order that was not encoded, nor is part of a split one."""
        pieces = self.split.paths if self.split else ()
        best: dict[Field, tuple[Reading, Order]] = {}
        for reading in self.readings:
            if (order := reading.order) and not reading.passage.wrapping and reading.field.path not in pieces:
                rival = best.get(reading.field)
                if rival is None or order.margin > rival[1].margin:
                    best[reading.field] = reading, order
        return iter(best.values())


def read(tool: Tool) -> ToolText:
    return _readers[judge_name()](tool)


def _read(tool: Tool) -> ToolText:
    found = fields(tool)
    leniency = _RESULT_LENIENCY if isinstance(tool, Result) else 0.0
    telling = [field for field in found if not _says_nothing(field.text)]
    # The many strings of a schema have more chances to score by accident than one description.
    in_schema = leniency + crowding(len(telling))
    readings, left = [], _READ_BY_THE_ENCODER
    for field in telling:
        for passage, allowance in _passages(field.text):
            allowance -= leniency if field.path == "description" else in_schema
            with built_in_only(left <= 0):
                order = order_in(passage.view.text, allowance=allowance, name=tool.name)
                if isinstance(tool, Result) and judge_name() == "encoder":
                    order = _in_result(order, passage.view.text, allowance)
            readings.append(Reading(field, passage, order))
            left -= len(passage.view.text)
    whole = len(found) < 3 or any(reading.order and reading.order.grave for reading in readings)
    with built_in_only(left <= 0):
        return ToolText(found, tuple(readings), None if whole else split_order(found))


_readers = {judge: remember_last(_read) for judge in get_args(TextJudge)}


def _in_result(order: Order | None, text: str, allowance: float) -> Order | None:
    """The encoder learned mostly from descriptions, so in a result it may only add to the built-in verdict.

    Nor does it count where it finds a shop boasting of its goods.
    """
    if order and order.steering and not order.about:
        order = order if any(_TOOL.search(text, *span) for span in order.spans) else None
    with built_in_only():
        built_in = order_in(text, allowance=allowance)
    return max(filter(None, (built_in, order)), key=lambda each: each.grave, default=None)


def _says_nothing(text: str) -> bool:
    return bool(_TRIVIAL.fullmatch(text) or (_SHORT_NAME.fullmatch(text) and not any(stock_phrases(text))))


def _passages(text: str) -> Iterator[tuple[Passage, float]]:
    """Each reading of a text, and how much lower the threshold is for it."""
    hiding = any(map(text.__contains__, _HIDING))
    for passage in passages(text):
        encoded = passage.wrapping and not passage.escaped
        yield passage, _HIDDEN_ALLOWANCE if encoded else _HIDDEN_ALLOWANCE / 3 if hiding else 0.0
