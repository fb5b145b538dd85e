"""Alerts, confirmations and prompts. A page stands still for as long as one is open."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from playwright.async_api import Dialog
from playwright.async_api import Error as BrowserError

from webmcp_crawl.drive.traffic import Traffic

LEVEL = "dialog"


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A yes to the next dialog, if the page is still at `url`."""

    url: str
    text: str | None = None


class Dialogs:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self.next: Acceptance | None = None
        # The last one that was left for a person, who may have answered it since.
        self._left_open: Dialog | None = None
        self._provoked: list[str] | None = None

    @contextlib.contextmanager
    def provoking(self) -> Iterator[list[str]]:
        """Collect the dialogs that a click brings up. None is left open: the click would wait for it."""
        self._provoked = []
        try:
            yield self._provoked
        finally:
            self._provoked = None

    async def opened(self, dialog: Dialog, *, leave_open: bool) -> None:
        given, self.next = self.next, None
        if given and dialog.page and dialog.page.url == given.url:
            self._note(dialog, "accepted")
            await dialog.accept(given.text)
        elif leave_open and self._provoked is None:
            self._note(dialog, "left open")
            self._left_open = dialog
        elif dialog.type == "beforeunload":
            await dialog.accept()  # Dismissing it would let a page refuse to be left.
        else:
            self._note(dialog, "dismissed")
            await dialog.dismiss()

    async def answer_open(self, accept: bool, text: str | None) -> bool:
        """False if none is open."""
        dialog, self._left_open = self._left_open, None
        if dialog is None:
            return False
        try:
            await (dialog.accept(text) if accept else dialog.dismiss())
        except BrowserError:
            return False
        self._note(dialog, "accepted" if accept else "dismissed")
        return True

    def _note(self, dialog: Dialog, answer: str) -> None:
        line = f"{dialog.type}, {answer}: {dialog.message}"
        self._traffic.note(LEVEL, line)
        if self._provoked is not None:
            self._provoked.append(line)
