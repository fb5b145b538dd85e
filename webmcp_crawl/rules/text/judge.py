"""Which judge of text is at work: the encoder once `setup` has prepared it, or else the built-in scorer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from webmcp_crawl.records.run import TextJudge
from webmcp_crawl.rules.text.encoder import prepared_folder

_built_in_only = ContextVar("built_in_only", default=False)


def judge_name() -> TextJudge:
    """It loads no model."""
    return "built-in" if _built_in_only.get() or prepared_folder() is None else "encoder"


@contextmanager
def built_in_only(when: bool = True) -> Iterator[None]:
    """Judge as a run without the model did."""
    token = _built_in_only.set(when or _built_in_only.get())
    try:
        yield
    finally:
        _built_in_only.reset(token)
