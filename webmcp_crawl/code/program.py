"""The modules that are read together, and which of them an import means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from urllib.parse import urljoin

from webmcp_crawl.code.limits import Deadline
from webmcp_crawl.code.module import Module, ScriptRange
from webmcp_crawl.code.scopes import Binding
from webmcp_crawl.code.syntax import Syntax, find_word
from webmcp_crawl.code.values import Expression

_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
_ALIAS = re.compile(r"[@~#$]+/?")
_SPECIFIER = re.compile(rb"""(?:from|import|require)\s*+\(?\s*+["'`]([^"'`\s]{1,300})["'`]""")
_MAX_NAMESAKES = 200


def resolve_url(base: str, reference: str) -> str | None:
    try:
        return urljoin(base, reference).partition("#")[0]
    except ValueError:
        return None


class Program:
    def __init__(self, modules: Iterable[Module]) -> None:
        self.modules = {module.url: module for module in modules}
        self._answers: dict[tuple[str, ...], tuple[Module, ...]] = {}

    def ask(self, question: tuple[str, ...]) -> tuple[Module, ...]:
        """One module learns of others only through here, so it is known what a reading of it depends on."""
        if question not in self._answers:
            answers: dict[str, Callable[..., Iterable[Module]]] = {
                "import": self._imported,
                "word": self._containing,
                "importers": lambda url: self._importers.get(url, ()),
            }
            self._answers[question] = tuple(answers[question[0]](*question[1:]))
        return self._answers[question]

    def neighbours(self, module: Module) -> list[Module]:
        """What it imports, by a text search that may find too much."""
        names = dict.fromkeys(name.decode(errors="replace") for name in _SPECIFIER.findall(module.data))
        return [found for name in names for found in self.ask(("import", module.url, name))]

    @cached_property
    def _importers(self) -> dict[str, list[Module]]:
        importers = defaultdict(list)
        for module in self.modules.values():
            for imported in dict.fromkeys(self.neighbours(module)):
                importers[imported.url].append(module)
        return importers

    def _containing(self, word: str) -> Iterable[Module]:
        wanted = word.encode(errors="replace")
        return (
            module
            for module in self.modules.values()
            if next(find_word(module.data, wanted, 0, len(module.data)), None) is not None
        )

    def _imported(self, importer: str, name: str) -> list[Module]:
        if self.modules[importer].is_served:
            url = resolve_url(importer, name) or ""
            found = self.modules.get(url) or self._without_query.get(url.partition("?")[0])
            return [found] if found else []
        name = name.partition("?")[0]
        if name.startswith("."):
            wanted = _stem(posixpath.join(posixpath.dirname(importer), name))
            return self._by_ending.get(f"/{wanted}", [])[:1]
        # An alias such as `@/lib/tools` is set in the build's configuration, which may itself be code. It
        # stands for the file with that ending that is closest to the importer.
        plain = _ALIAS.sub("", name, count=1) if _ALIAS.match(name) else name.lstrip("/")
        if plain == name and "/" not in name:
            return []
        found_all = self._by_ending.get(_stem(plain))
        if not found_all and name.startswith("@") and "/" in plain:
            found_all = [
                module
                for module in self._by_ending.get(_stem(plain.partition("/")[2]), ())
                if "/src/" in f"/{module.url}" and _shared_folders(importer, module.url)
            ]
        closest = sorted(
            (found_all or [])[:_MAX_NAMESAKES], key=lambda m: (-_shared_folders(importer, m.url), len(m.url))
        )
        return closest[:1]

    @cached_property
    def _without_query(self) -> dict[str, Module]:
        return {url.partition("?")[0]: module for url, module in self.modules.items()}

    @cached_property
    def _by_ending(self) -> dict[str, list[Module]]:
        """The files by each ending of their path, and by the whole path after a slash."""
        endings = defaultdict(list)
        for url in sorted(self.modules, key=len):
            segments = _stem(url).split("/")
            endings["/" + "/".join(segments)].append(self.modules[url])
            for start in range(len(segments)):
                endings["/".join(segments[start:])].append(self.modules[url])
        return endings


class View:
    """The program as the reading of one module sees it. It keeps its trees alive, and so their nodes' ids."""

    def __init__(self, program: Program, deadline: Deadline) -> None:
        self.program, self.deadline = program, deadline
        self.asked: dict[tuple[str, ...], tuple[bytes, ...]] = {}
        # Where each function is used, by the id of its node.
        self.uses: dict[object, list[Expression]] = {}
        # The ids of the nodes that were evaluated, and the variables that values came through.
        self.visited: set[int] = set()
        self.shared: dict[int, tuple[Syntax, Binding]] = {}
        self._open: dict[tuple[str, ScriptRange], Syntax] = {}

    def ask(self, *question: str) -> tuple[Module, ...]:
        self.deadline.check()
        answer = self.program.ask(question)
        if question not in self.asked:
            self.asked[question] = tuple(module.digest for module in answer)
        return answer

    def note(self, trail: Iterable[Expression], shared: Iterable[tuple[Syntax, Binding]]) -> None:
        self.visited.update(step.node.id for step in trail)
        self.shared.update((binding.identifier.id, (syntax, binding)) for syntax, binding in shared)

    def module(self, syntax: Syntax) -> Module:
        return self.program.modules[syntax.url]

    def syntax(self, module: Module, span: ScriptRange) -> Syntax:
        if (module.url, span) not in self._open:
            self._open[module.url, span] = module.syntax(span, self.deadline)
        return self._open[module.url, span]

    def scripts(self, module: Module, *having: re.Pattern[bytes]) -> list[Syntax]:
        """Its scripts, or only those in which one of the patterns is found."""
        return [
            self.syntax(module, span)
            for span in module.scripts
            if not having or any(pattern.search(module.data, span.start, span.end) for pattern in having)
        ]

    def imported(self, syntax: Syntax, name: str) -> Syntax | None:
        modules = self.ask("import", syntax.url, name)
        return self.syntax(modules[0], modules[0].scripts[0]) if modules and modules[0].scripts else None


def _stem(path: str) -> str:
    """TypeScript imports `a.ts` as `a.js` or `a`, and `a/index.ts` as `a`."""
    stem = _SUFFIX.sub("", posixpath.normpath(path))
    return "." if stem == "index" else stem.removesuffix("/index")


def _shared_folders(first: str, second: str) -> int:
    return posixpath.commonprefix([first, second]).count("/")
