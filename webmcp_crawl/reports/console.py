"""Rich's console, for output that may be piped."""

from rich.console import Console

from webmcp_crawl.reports.pipes import discard_output


class PipeConsole(Console):
    """On a closed pipe Rich exits with 1, which reads as a failed gate. This only falls silent."""

    def __init__(self, *, stderr: bool = False, soft_wrap: bool = False) -> None:
        super().__init__(stderr=stderr, highlight=False, soft_wrap=soft_wrap)

    def on_broken_pipe(self) -> None:
        self.quiet = True
        if not self.stderr:
            discard_output()
