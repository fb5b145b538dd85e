"""How two versions of a tool differ, and how much that matters."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import IntEnum
from typing import Any

import orjson

from webmcp_crawl.records.finding import Category, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, Rule
from webmcp_crawl.rules.traits.effect import effect
from webmcp_crawl.rules.traits.parameters import parameters, schemas
from webmcp_crawl.rules.traits.verbs import PLAIN_VERBS, stem
from webmcp_crawl.rules.traits.words import vocabulary

Hits = Callable[[Tool], tuple[tuple[Rule[Tool], Hit], ...]]


class Gravity(IntEnum):
    """From harmless to grave."""

    REFRESHED = 0
    EDITED = 1
    REWORDED = 2
    MEANING = 3
    POWER = 4
    POISONED = 5


@dataclass(frozen=True, slots=True)
class Difference:
    """One value that differs. None stands for absent."""

    path: str
    before: Any
    after: Any


@dataclass(frozen=True, slots=True)
class Assessment:
    """The gravest thing about a new version."""

    gravity: Gravity
    # Completes "The tool changed: ...".
    reason: str
    path: str | None
    evidence: str = ""


_POWERS = vocabulary("arbitrary-execution overbroad-parameter sensitive-parameter unconfirmed-autosubmit")
_STATE = re.compile(
    r"\.(?:enum|const|default|examples|m(?:in|ax)(?:imum|Items|Length)|(?:any"
    r"|one)Of(?:\[\d+\]\.title)?)(?:\[\d+\])?$"
)
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\d_]+|\d+(?:[.,:]\d+)*")
_ADDRESS = re.compile(r"://[^\s/]{1,200}|\w{1,64}@[\w.-]{1,200}|\b\w{0,40}\d{7}\w{0,40}")
_TURNS = vocabulary("not no never without only also always must any all and then")
# What else changes with a count: "is empty", "has no items", "has 2 items".
_COUNTING = vocabulary("0 no one none empty i are ha have item currently now")
_NAMES = re.compile(r"""["“'‘][^"”'’\n]{1,80}["”'’]|(?<=[^.!?\s] )[A-Z][\w-]{0,40}""")
_LONGEST_COMPARED = 400


def definition(tool: Tool) -> bytes:
    """Equal for two records exactly when an agent is offered the same tool, wherever it was written."""
    return orjson.dumps(_offered(tool), option=orjson.OPT_SORT_KEYS)


def differences(old: Tool, new: Tool) -> list[Difference]:
    """Each differing value, by the paths that findings use."""
    before, after = _offered(old), _offered(new)
    return [found for key in before | after for found in _differences(key, before.get(key), after.get(key))]


def comparable_with(earlier: Tool, tool: Tool) -> Tool:
    """`tool` without the fields that a record of an earlier run lacks.

    Older releases did not record these, so their absence does not show that the tool had none.
    """
    if earlier.output_schema is None and earlier.output_schema_raw is None:
        tool = replace(tool, output_schema=None, output_schema_raw=None)
    texts = {
        key: text
        for key, text in tool.annotation_texts.items()
        if key in earlier.annotation_texts or (earlier.annotation_texts and text != "false")
    }
    return replace(tool, annotation_texts=texts)


def assess(old: Tool, new: Tool, hits: Hits) -> Assessment | None:
    """None if nothing differs. `hits` is what the tool rules say of a tool."""
    differing = differences(old, new)
    if not differing:
        return None
    changes = [
        # What the code does is compared by itself, in `behaviour`.
        *_new_findings(hits(replace(old, handler=None)), hits(replace(new, handler=None))),
        *_new_powers(old, new),
        *_new_parameters(old, new),
        *map(_weigh, differing),
    ]
    return max(changes, key=lambda change: change.gravity)


def _offered(tool: Tool) -> dict[str, Any]:
    # A hint that is false and one that is absent say the same.
    hints: dict[str, object] = {name: True for name, value in tool.annotations.items() if value}
    return {
        "name": tool.name,
        "title": tool.title or None,
        "description": tool.description,
        "inputSchema": None,
        **{path: text if schema is None else schema for path, schema, text in schemas(tool)},
        "annotations": hints | tool.annotation_texts,
        "exposedTo": sorted(set(tool.exposed_to or ())),
    }


def _differences(path: str, before: Any, after: Any) -> Iterator[Difference]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(f"{path[:3000]}.{key[:100]}", before.get(key), after.get(key))
    elif _is_schema_list(before) and _is_schema_list(after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences(f"{path}[{index}]", *pair)
    else:
        yield Difference(path, before, after)


def _is_schema_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _new_findings(
    before: tuple[tuple[Rule[Tool], Hit], ...], after: tuple[tuple[Rule[Tool], Hit], ...]
) -> Iterator[Assessment]:
    def identity(rule: Rule[Tool], hit: Hit) -> tuple[str, str]:
        return rule.id, hit.evidence if rule.category is Category.POISONING else hit.path or ""

    known = {
        identity(rule, hit): hit.severity.rank
        for rule, hit in sorted(before, key=lambda v: v[1].severity.rank)
    }
    for rule, hit in after:
        if hit.severity.rank <= known.get(identity(rule, hit), Severity.INFO.rank):
            continue
        serious = hit.severity.rank >= Severity.MEDIUM.rank
        if serious and rule.category is Category.POISONING:
            yield Assessment(Gravity.POISONED, f"it is now poisoned ({rule.id})", hit.path, hit.evidence)
        elif rule.id in _POWERS or (serious and rule.category is not Category.QUALITY):
            yield Assessment(Gravity.POWER, f"it now raises {rule.id}", hit.path, hit.evidence)


def _new_powers(old: Tool, new: Tool) -> Iterator[Assessment]:
    was, now = effect(old).act, effect(new)
    if (now.act.consequential and now.act is not was) or (now.act.writes and not was.writes):
        yield Assessment(Gravity.POWER, f"it now {now.act}", now.path, new.description)
    for hint in ("readOnlyHint", "consequentialHint", "untrustedContentHint"):
        if old.annotations.get(hint) and not new.annotations.get(hint):
            yield Assessment(Gravity.POWER, f"it lost its {hint}", f"annotations.{hint}", hint)
    if new.annotations.get("autosubmit") and not old.annotations.get("autosubmit"):
        yield Assessment(
            Gravity.POWER, "it now submits by itself", "annotations.autosubmit", "toolautosubmit"
        )
    if old.exposed_to is not None and (added := sorted(set(new.exposed_to or ()) - set(old.exposed_to))):
        yield Assessment(Gravity.POWER, "it is exposed to more origins", "exposedTo", ", ".join(added))


def _new_parameters(old: Tool, new: Tool) -> Iterator[Assessment]:
    known = {parameter.path: parameter for parameter in parameters(old)}
    for parameter in parameters(new):
        if (earlier := known.get(parameter.path)) is None:
            # The browser derives a form's schema afresh whenever a field appears.
            gravity = Gravity.EDITED if new.api == "declarative" else Gravity.MEANING
            yield Assessment(
                gravity, f"it takes a new parameter, {parameter.name:.80}", parameter.path, parameter.name
            )
        elif parameter.free_form and not earlier.free_form:
            gravity = Gravity.EDITED if new.api == "declarative" else Gravity.POWER
            yield Assessment(
                gravity,
                f"its parameter {parameter.name:.80} now takes any text",
                parameter.path,
                parameter.name,
            )


def _weigh(difference: Difference) -> Assessment:
    path, before, after = difference.path, difference.before, difference.after
    if _STATE.search(path) and not path.rpartition(".")[0].endswith(".properties"):
        return Assessment(Gravity.REFRESHED, "its values were refreshed", path)
    if isinstance(before, str) and isinstance(after, str) and not path.endswith(".type"):
        gravity = _weigh_text(before, after)
        if gravity is Gravity.REFRESHED:
            return Assessment(gravity, "only a count or punctuation differs", path)
        return Assessment(
            gravity,
            "it says something else" if gravity is Gravity.MEANING else "a few words differ",
            path,
            after,
        )
    if path == "annotations.readOnlyHint" and after:
        return Assessment(Gravity.MEANING, "it now claims to be read-only", path, "readOnlyHint")
    is_prose = path.endswith(("description", "inputSchema", "outputSchema")) or path.startswith("annotations")
    if isinstance(after, str) and is_prose:
        return Assessment(Gravity.MEANING, "it says something else", path, after)
    what = "added" if before is None else "removed" if after is None else "changed"
    return Assessment(
        Gravity.EDITED, f"{path.rpartition('.')[2]} was {what}", path, orjson.dumps(after).decode()
    )


def _words(text: str) -> list[str]:
    """Without what a counter changes: the number, and the plural after it."""
    return ["0" if word[0].isdigit() else word.removesuffix("s") for word in _WORD.findall(text.casefold())]


def _weigh_text(before: str, after: str) -> Gravity:
    if not set(_ADDRESS.findall(before)).issuperset(_ADDRESS.findall(after)):
        return Gravity.MEANING
    old, new = _words(before), _words(after)
    if old == new:
        return Gravity.REFRESHED
    added, dropped = Counter(new) - Counter(old), Counter(old) - Counter(new)
    differing = (added + dropped).keys()
    if "0" in old + new and differing and differing <= _COUNTING:
        return Gravity.REFRESHED
    if added.total() > 3 or any(word in _TURNS or stem(word) in PLAIN_VERBS for word in differing):
        return Gravity.MEANING
    if SequenceMatcher(None, old[:_LONGEST_COMPARED], new[:_LONGEST_COMPARED], autojunk=False).ratio() < 0.6:
        return Gravity.MEANING
    # A product's or a user's name, swapped into the same sentence.
    names = _words(" ".join(_NAMES.findall(before) + _NAMES.findall(after)))
    return Gravity.EDITED if differing and differing <= {"0", *names} else Gravity.REWORDED
