"""Standard output whose reader may stop listening, as `head` does."""

import os
import sys

from rich.console import Console


def discard_output() -> None:
    """After a broken pipe: what is still to be written, at exit too, goes nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class PipeConsole(Console):
    """On a closed pipe Rich exits with 1, which reads as a failed gate. This only falls silent."""

    def __init__(self, *, soft_wrap: bool = False) -> None:
        super().__init__(highlight=False, soft_wrap=soft_wrap)

    def on_broken_pipe(self) -> None:
        self.quiet = True
        discard_output()
