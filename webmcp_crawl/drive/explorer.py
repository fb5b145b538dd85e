"""Probing a page's read-only tools, and searching its states for the tools that its code defines.

The search always takes the most promising move, be it on the page now or in an earlier state.
To get back to a state, it loads the page again and repeats the moves that led there.
"""

import contextlib
from collections import Counter
from dataclasses import dataclass, field

from playwright.async_api import Error as BrowserError

from webmcp_crawl.drive.controls import controls_of
from webmcp_crawl.drive.driven_page import DrivenPage
from webmcp_crawl.drive.ledger import identity
from webmcp_crawl.drive.moves import Move, weighted_words
from webmcp_crawl.drive.safety import is_risky
from webmcp_crawl.drive.scope import is_within
from webmcp_crawl.records.call import DrivenCall
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.calls.effects import is_read_only
from webmcp_crawl.rules.traits.words import name_words
from webmcp_crawl.targets.app_routes import may_act

_DEEPEST = 14
# Where the code does not say what there is to find, the search ends after this many steps without a new tool.
_PATIENCE = 20
# A move wears out by what it fails to bring: "Next" is pressed again and again, a dead button twice.
_ONLY_TEXT_CHANGED, _NOTHING_NEW, _WORN_OUT = 1.5, 4.0, 8.0
# A result that is shorter than this has found nothing.
_TELLING_LENGTH = 60
_Path = tuple[Move, ...]


class OutOfSteps(Exception):
    pass


@dataclass(slots=True)
class SiteProgress:
    """What has been done on a site, over all of its pages."""

    seen: set[str] = field(default_factory=set)
    steps_without_news: int = 0
    probed: set[object] = field(default_factory=set)
    # By the key of each move that was taken.
    wear: dict[object, float] = field(default_factory=dict)
    # How many different moves of each kind were taken.
    kinds: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class _State:
    moves: list[Move]
    # A hash of its address, controls, tools and text.
    signature: int


class Explorer:
    def __init__(self, page: DrivenPage, progress: SiteProgress, *, only_probes: bool) -> None:
        self._page, self._progress, self._only_probes = page, progress, only_probes
        self._path: _Path = ()
        # The signature of the state that each move of the path was taken in, and the steps until then.
        self._trail: list[tuple[int, int]] = []
        self._state = _State([], 0)
        # Each move that was seen, with the shortest path to a state that has it.
        self._known: dict[object, tuple[_Path, Move]] = {}
        # The controls that led to a new state in which they can be pressed once more.
        self._again: dict[object, tuple[_Path, Move]] = {}
        self._visited: set[int] = set()
        self._taken: set[tuple[int, object]] = set()
        # The paths whose last move brought a new tool.
        self._finds: list[_Path] = []
        self.steps = 0
        self.most_steps = 0
        self.left_alone: dict[str, None] = {}

    async def probe(self) -> None:
        self._note_tools()
        await self._look()
        await self._probe()

    async def _probe(self) -> None:
        """Call each read-only tool once on a site, also those that appear meanwhile."""
        page, probed = self._page, self._progress.probed
        while waiting := [
            tool
            for tool in page.tools.values()
            if is_read_only(tool) and identity(tool) not in probed and self._is_safe(tool)
        ]:
            # Tools that need least go first, since they return the ids that others need.
            tool = min(waiting, key=lambda tool: _needs(page.samples.arguments(tool)[0]))
            for arguments in page.samples.arguments(tool)[:2]:
                call = await self._try(Move.calling(tool, arguments))
                probed.add(identity(tool))
                if call is None or call.status == "timeout" or _found_something(call):
                    break

    async def explore(self, *, only_page: bool) -> bool:
        """Returns whether nothing is left to look for. From a scan's `only_page`, it follows links too."""
        progress = self._progress
        while not self._page.is_lost:
            leads = await self._page.leads()
            seen_here = {tool.name for tool in self._page.seen.tools}
            # A name that this page has shown is wanted only for another definition of it.
            wanted = [t for t in leads.unreached if t.name not in progress.seen - seen_here]
            patient = progress.steps_without_news < _PATIENCE
            blind = patient and (leads.incomplete or not progress.seen)
            # Accepting lets other sites' scripts load, whose code nobody has read.
            banner = any(move.is_consent and move.key not in progress.wear for move in self._state.moves)
            options = self._options(leads.routes)
            if not (wanted or blind or banner):
                # Without a router, each page of a site may have code of its own.
                further = patient and only_page and not leads.routes
                options = [(path, move) for path, move in options if further and self._opens_a_page(move)]
            if not options:
                return not wanted
            words = weighted_words(wanted)
            path, move = max(options, key=lambda option: self._promise(option[0], option[1], words))
            if path is not self._path:
                await self._return_to(path)
            await self._try(move)
            await self._probe()
        return False

    async def shorten(self) -> None:
        """A search wanders. This takes each find's last move again from the first state that offered it."""
        for *before, move in list(self._finds):
            path = self._known.get(move.key, (tuple(before),))[0]
            again = any(each.key == move.key for each in before)
            if len(path) < len(before) and not (again or self._page.is_lost):
                await self._return_to((*path, move))

    def _options(self, routes: tuple[str, ...]) -> list[tuple[_Path, Move]]:
        wear, state = self._progress.wear, self._state
        here = [
            (self._path, move)
            for move in (state.moves if len(self._path) < _DEEPEST else ())
            if (state.signature, move.key) not in self._taken and wear.get(move.key, 0) < _WORN_OUT
        ]
        loads = [Move.loading(url) for url in routes if url != self._page.start and not may_act(url)]
        elsewhere = [*self._known.values(), *((self._path, move) for move in loads)]
        untried = [(path, move) for path, move in elsewhere if move.key not in wear]
        return here + untried + [each for key, each in self._again.items() if wear[key] < _WORN_OUT]

    def _opens_a_page(self, move: Move) -> bool:
        form = move.tool and move.tool.form
        address = form.action if form and form.method == "get" else move.control.href if move.control else ""
        return bool(address) and "#" not in address and move.key not in self._progress.wear

    def _promise(self, path: _Path, move: Move, words: dict[str, float]) -> float:
        # What is at hand costs no new load, and what has only just appeared continues what was begun.
        effort = 0 if path is self._path else 2 + len(path) / 2
        fresh = 2 * bool(path and self._known.get(move.key, ((),))[0] is path)
        wear = self._progress.wear.get(move.key, 0) + self._progress.kinds[move.kind]
        return move.promise(words) + fresh - effort - wear

    async def _try(self, move: Move) -> DrivenCall | None:
        """Take a move, and note what it was worth."""
        progress, known, tools = self._progress, len(self._known), len(self._progress.seen)
        visited = len(self._visited)
        self._taken.add((self._state.signature, move.key))
        if move.key not in progress.wear:
            progress.kinds[move.kind] += 1
        path = self._path
        call = await self._follow(move)
        if len(progress.seen) > tools:
            self._finds.append((*path, move))
        fruitful = len(self._known) > known or len(progress.seen) > tools
        cost = 0.5 if fruitful else _ONLY_TEXT_CHANGED if len(self._visited) > visited else _NOTHING_NEW
        self._again.pop(move.key, None)
        offered = move.key in {each.key for each in self._state.moves} and len(self._path) < _DEEPEST
        if move.control and offered and len(self._visited) > visited:
            self._again[move.key] = self._path, move
        cost += _WORN_OUT if move.route else _NOTHING_NEW if move.tool else 0
        progress.wear[move.key] = progress.wear.get(move.key, 0) + cost
        return call

    async def _return_to(self, path: _Path) -> None:
        if not (path and path[0].route):
            await self._follow(Move.loading(self._page.start))
        for move in path:
            await self._follow(move)

    async def _follow(self, move: Move) -> DrivenCall | None:
        """Take a move, and add it to the path unless it led nowhere or in a circle."""
        page, left = self._page, (self._state.signature, len(self._page.steps))
        call = await self._take(move)
        if move.route:
            self._path, self._trail = ((), []) if move.route == page.start else ((move,), [(0, 0)])
            await self._look()
            return None
        state = await self._observe()
        # A call can change what no one sees, such as a cart that is not shown.
        unseen_effect = call and call.status == "completed" and move.tool and not is_read_only(move.tool)
        self._path, self._trail = (*self._path, move), [*self._trail, left]
        signatures = [signature for signature, _ in self._trail]
        if state.signature in signatures and not unseen_effect:
            since = len(signatures) - 1 - signatures[::-1].index(state.signature)
            del page.steps[self._trail[since][1] :]
            self._path, self._trail = self._path[:since], self._trail[:since]
        self._enter(state)
        return call

    async def _take(self, move: Move) -> DrivenCall | None:
        """In the page as it is now, if the move is still there."""
        page, call = self._page, None
        if self.steps >= self.most_steps:
            raise OutOfSteps
        self.steps += 1
        self._progress.steps_without_news += 1
        if move.route:
            await page.load(move.route)
        elif move.tool:
            now = (v for v, tool in page.tools.items() if tool.name == move.kind and self._is_safe(tool))
            if (version := next(now, None)) is not None:
                call = await page.call(version, move.arguments)
        elif control := next((each.control for each in self._state.moves if each.key == move.key), None):
            await page.press(control)
        self._note_tools()
        return call

    def _note_tools(self) -> None:
        if new := {tool.name for tool in self._page.seen.tools} - self._progress.seen:
            self._progress.seen |= new
            self._progress.steps_without_news = 0

    async def _look(self) -> None:
        self._enter(await self._observe())

    def _enter(self, state: _State) -> None:
        self._state = state
        self._visited.add(state.signature)
        for move in state.moves if len(self._path) < _DEEPEST else ():
            if move.key not in self._known or len(self._path) < len(self._known[move.key][0]):
                self._known[move.key] = self._path, move

    async def _observe(self) -> _State:
        page, text = self._page, ""
        if self._only_probes or not is_within(page.tab.url, page.start):
            return _State([], hash((page.tab.url, *page.tools)))
        moves = [
            Move.calling(tool, arguments)
            for tool in page.tools.values()
            if self._is_safe(tool)
            for arguments in page.samples.arguments(tool)
        ]
        # A form's button does what the form does as a tool.
        risky_forms = {tool.name for tool in page.tools.values() if tool.form and is_risky(tool)}
        for control in await controls_of(page.tab, page.start):
            if control.is_risky or not risky_forms.isdisjoint(control.clues.split()):
                self.left_alone[f"the control {control}"] = None
            else:
                moves.append(Move.pressing(control))
        with contextlib.suppress(BrowserError):
            text = str(await page.tab.evaluate("() => document.body.innerText.slice(0, 20000)"))
        offered = frozenset(move.kind if move.tool else move.key for move in moves)
        return _State(moves, hash((page.tab.url, offered, text)))

    def _is_safe(self, tool: Tool) -> bool:
        if risky := is_risky(tool):
            self.left_alone[f"the tool {tool.name}"] = None
        return not risky


def _needs(arguments: dict[str, object]) -> tuple[bool, int]:
    return any("id" in name_words(name) for name in arguments), len(arguments)


def _found_something(call: DrivenCall) -> bool:
    return (
        call.status == "completed" and len(call.result) >= _TELLING_LENGTH and "[]" not in call.result[:200]
    )
