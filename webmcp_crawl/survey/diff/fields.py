"""The values that differ between two versions of a tool, each with its word diff."""

import json
from collections.abc import Callable

from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.changes import Difference, differences
from webmcp_crawl.survey.diff.change import FieldChange
from webmcp_crawl.survey.diff.words import word_diff

# Past this many, a tool's further differences are given without comparing their words.
_MOST_WORD_DIFFS = 50


def field_changes(old: Tool, new: Tool, stable: Callable[[str], str]) -> tuple[FieldChange, ...]:
    """`stable` respells what may differ between runs without being a change, such as a loopback port."""
    changes: list[FieldChange] = []
    for difference in differences(old, new) + _differences_in_delivery(old, new):
        before, after = _text(difference.before), _text(difference.after)
        if before and after and before != after and stable(before) == stable(after):
            continue
        words = word_diff(before or "", after or "", thorough=len(changes) < _MOST_WORD_DIFFS)
        changes.append(FieldChange(path=difference.path, old=before, new=after, words=words))
    return tuple(changes)


def _differences_in_delivery(old: Tool, new: Tool) -> list[Difference]:
    """An agent sees none of these, but a survey counts them."""
    pairs: dict[str, tuple[str | None, str | None]] = {
        "api": (old.api, new.api),
        "provider": (old.provider, new.provider),
    }
    # Earlier releases recorded the form's own action, and not its submit button's.
    if not (old.form and new.form) or old.form.submitter_read == new.form.submitter_read:
        pairs["form.action"] = _action(old), _action(new)
    return [Difference(path, before, after) for path, (before, after) in pairs.items() if before != after]


def _action(tool: Tool) -> str | None:
    # The query often carries a token that is new on every visit.
    return tool.form.action.partition("?")[0] if tool.form else None


def _text(value: object) -> str | None:
    # `json` puts spaces between the items of a list or an object, which makes words of them.
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
