"""Standard output whose reader may stop listening, as `head` does. That must not change an exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console


class PipeConsole(Console):
    """On a closed pipe Rich exits with 1, which reads as a failed gate. This only falls silent."""

    def __init__(self, *, stderr: bool = False, soft_wrap: bool = False) -> None:
        super().__init__(stderr=stderr, highlight=False, soft_wrap=soft_wrap)

    def on_broken_pipe(self) -> None:
        self.quiet = True
        if not self.stderr:
            discard_output()


@contextmanager
def while_read() -> Iterator[None]:
    """Leave the block if the pipe closes. What is written later, at exit too, goes nowhere."""
    try:
        yield
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
    except BrokenPipeError:
        discard_output()


def discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
