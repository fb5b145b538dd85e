"""One request of the agent: run it, record it, and screen what comes back."""

import asyncio
import contextlib
import logging
import time
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import Error as BrowserError

from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.drive.tab import Unreachable, complaint
from webmcp_crawl.live.bridge.actions import acting, granted, navigation, overview, reading
from webmcp_crawl.live.bridge.actions.action import ActionResult, Turn
from webmcp_crawl.live.bridge.actions.page_tools import call_page_tool
from webmcp_crawl.live.bridge.consent import Consent, Denial, Question, Refusal, Unanswered
from webmcp_crawl.live.bridge.tabs import Tabs

ACTIONS = {
    each.name: each for module in (overview, navigation, reading, acting, granted) for each in module.ACTIONS
}
# An action may load and then settle, each within the page's deadline. This adds room for the longest `wait`.
_SLACK_SECONDS = 35
logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Request:
    name: str
    arguments: dict[str, Any]


class Dispatcher:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        # Actions run one at a time, so that each request or navigation can be attributed to one of them.
        self._turn = asyncio.Lock()

    async def attempt(self, request: Request, confirmed: Question | None = None) -> ActionResult | Question:
        """An answer that is ready for the agent, or the question that the user must answer first."""
        turn = Turn(self._tabs, Consent(self._tabs.policy, confirmed), lambda it: self._begin(request, it))
        async with self._turn:
            started, outcome = time.monotonic(), "cancelled"
            try:
                answer, outcome = await self._run(request, turn)
            except Unanswered as unanswered:
                outcome = "asked"
                return unanswered.question
            finally:
                with contextlib.suppress(OSError):
                    elapsed = round((time.monotonic() - started) * 1000)
                    said = None if outcome in ("asked", "cancelled") else answer.said or None
                    self._log(request, outcome, turn, duration_ms=elapsed, said=said)
                self._tabs.notify()
            return await self._screened(answer, turn)

    def deny(self, request: Request, reason: str) -> ActionResult:
        with contextlib.suppress(OSError):
            self._log(request, "denied", None, said=reason)
        return ActionResult(reason, failed=True)

    async def _run(self, request: Request, turn: Turn) -> tuple[ActionResult, str]:
        try:
            async with asyncio.timeout(2 * self._tabs.seconds + _SLACK_SECONDS):
                if action := ACTIONS.get(request.name):
                    answer = await action.run(turn, request.arguments)
                else:
                    answer = await call_page_tool(turn, request.name, request.arguments)
            return answer, "failed" if answer.failed else "done"
        except Unanswered:
            raise
        except Refusal as refusal:
            outcome = "denied" if isinstance(refusal, Denial) else "failed"
            return ActionResult(str(refusal), refusal.quoted, failed=True), outcome
        except (BrowserError, ProtocolError, Unreachable, TimeoutError) as error:
            return ActionResult("The action failed.", complaint(error), failed=True), "failed"
        except Exception:
            # Left to the SDK, an error's text could carry a page's past the screening.
            logger.exception("An action failed unexpectedly")
            return ActionResult(
                "The action failed unexpectedly. The server's log says why.", failed=True
            ), "failed"

    async def _screened(self, answer: ActionResult, turn: Turn) -> ActionResult:
        tabs = self._tabs
        if turn.tab and not tabs.is_inside(turn.tab):
            answer = ActionResult(
                "The tab went to a site that is not allowed. Navigate away or close it.", failed=True
            )
        told = [(answer.said, answer.quoted), *dict.fromkeys(tabs.notices)]
        tabs.notices.clear()
        answer = replace(answer, said=" ".join(dict.fromkeys(said for said, _ in told if said)))
        parts = [quoted for _, quoted in told if quoted is not None]
        if not parts:
            return answer
        # A tool that was registered a moment ago must be in quarantine before any text goes out.
        for guarded in await tabs.judge_all():
            await guarded.tab.learn_cookies()
        return replace(answer, quoted=tabs.screening.present("\n".join(parts), strict=answer.from_tool))

    def _begin(self, request: Request, turn: Turn) -> None:
        try:
            self._log(request, "allowed", turn)
        except OSError as error:
            raise Denial(f"Denied: the audit log cannot be written ({error.strerror or error}).") from None

    def _log(self, request: Request, outcome: str, turn: Turn | None, **details: object) -> None:
        private = action.private if (action := ACTIONS.get(request.name)) else ()
        arguments = {
            key: f"({len(str(value))} characters)" if key in private else value
            for key, value in request.arguments.items()
        }
        if turn and turn.tab:
            details |= {"tab": turn.tab.id, "url": self._tabs.session.redactor.shorten(turn.tab.url, 2000)}
        by = turn.consent.basis if turn and outcome in ("allowed", "done") else None
        self._tabs.audit.write(request.name[:200], outcome, arguments=arguments, by=by, **details)
