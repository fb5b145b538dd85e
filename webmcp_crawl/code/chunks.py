"""The other scripts that a served script names."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from tree_sitter import Node

from webmcp_crawl.code import calls
from webmcp_crawl.code.callers import each_way
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.limits import MAX_CHUNKS, PastLimit
from webmcp_crawl.code.module import Module, ScriptRange
from webmcp_crawl.code.names import NO_CALLS
from webmcp_crawl.code.program import View, resolve_url
from webmcp_crawl.code.scopes import written
from webmcp_crawl.code.syntax import FUNCTIONS, Syntax, arguments, field
from webmcp_crawl.code.values import Choice, Expression, Value, unknown

_IMPORT = re.compile(rb"""import(?<![\w$.]import)(?:\s*[("'{*]|\s+[\w$]+\s*(?:,|from\b)|\s*/\*)""")
_EXPORT_FROM = re.compile(rb"""from(?<=[\s}*]from)\s*["'][./h]""")
_SCRIPT_ELEMENT = re.compile(rb"""createElement(?:NS)?\([^()]{0,60}?["'`](?:script|SCRIPT)["'`]""")
# Tag managers pass the word "script" in as an argument, and `document.write` takes markup.
_OTHER_LOADING = re.compile(
    rb"""document\.write(?:ln)?\(|document,\s*["']script["']|\.getScript\(|System\.import\("""
)
_SOURCE = re.compile(rb"""src(?<=\.src)\s*=[^=]|setAttribute\(\s*["'`]src""")
# webpack's function from a chunk's number to its file, and the folder that the files are in.
_CHUNK_FILE = re.compile(rb"u(?<=[\w$]\.u)\s*=\s*(?:function\s*\(|\(?[\w$]+\)?\s*=>)")
_PUBLIC_PATH = re.compile(rb"""\.p\s*=\s*["']([^"'\s]{0,500})["']\s*[,;})]""")
_CHUNK_KEY = re.compile(rb"""[{,]\s*"?([\w$./~@-]+)"?\s*:|\b(\d[\de]*)\s*===|===\s*(\d[\de]*)""")
_CHUNK_WANTED = re.compile(rb"\.e\((\d+)\)")
_FILE_END = re.compile(rb"""\.m?js(?=\\?["'`?])""")
_FILE_START = re.compile(rb"""["'`]([\w./@~%()\[\]-]+)\Z""")
_RELATIVE = ("./", "../", "/", "http://", "https://")


class ChunkLinks:
    """Gathers what the scripts of one module load."""

    def __init__(self, view: View, module: Module, base: str) -> None:
        self._view, self._module, self._base = view, module, base
        self.imports: dict[str, None] = {}
        # Whether each URL is certain.
        self.chunks: dict[str, bool] = {}
        self.unknown = False

    def add(self, reference: str, *, static: bool = False, certain: bool = True) -> None:
        url = resolve_url(self._base, reference)
        if url is None or not url.startswith(("http://", "https://")):
            self.unknown = True
        elif len(self.imports) + len(self.chunks) >= MAX_CHUNKS:
            self.unknown = True
            raise PastLimit(f"names more than {MAX_CHUNKS} scripts")
        elif static:
            self.imports[url] = None
        else:
            self.chunks[url] = certain or self.chunks.get(url, False)

    def read(self, span: ScriptRange) -> None:
        def has(pattern: re.Pattern[bytes]) -> bool:
            return pattern.search(self._module.data, span.start, span.end) is not None

        if has(_IMPORT) or has(_EXPORT_FROM):
            self._read_imports(self._view.syntax(self._module, span))
        if has(_SCRIPT_ELEMENT):
            syntax = self._view.syntax(self._module, span)
            if not self._read_webpack(syntax):
                self._read_elements(syntax)
        self.unknown |= has(_OTHER_LOADING)
        for guess in self._listed_files(span):
            self.add(guess, certain=False)

    def _read_imports(self, syntax: Syntax) -> None:
        for node in (node for pattern in (_IMPORT, _EXPORT_FROM) for node in syntax.matches(pattern)):
            self._view.deadline.check()
            static = node.type in ("import_statement", "export_statement")
            call = syntax.call_of(node) if node.type == "import" else None
            if static:
                names = [syntax.literal(field(node, "source"))]
            else:
                names = self._texts(syntax, arguments(call)[0]) if call and arguments(call) else []
            for name in names:
                # A bare name means what the document's import map says, which a script alone cannot show.
                if name and name.startswith(_RELATIVE):
                    written_out = static or bool(call and syntax.literal(arguments(call)[0]))
                    self.add(name, static=static, certain=written_out)
                else:
                    self.unknown = True

    def _read_elements(self, syntax: Syntax) -> None:
        """`script.src = "…"`, which is relative to a document that this module does not know."""
        for node in syntax.matches(_SCRIPT_ELEMENT):
            self._view.deadline.check()
            if node.type not in ("property_identifier", "identifier"):
                continue
            self.unknown = True
            scope = next((above for above in syntax.ancestors(node) if above.type in FUNCTIONS), syntax.root)
            found = _SOURCE.search(syntax.data, node.end_byte, min(scope.end_byte, node.end_byte + 500))
            member = syntax.parent(syntax.at(found.start())) if found else None
            call = syntax.call_of(member) if member else None
            value = arguments(call)[-1] if call and arguments(call) else member and written(syntax, member)
            for name in self._texts(syntax, value) if value else ():
                # Another site's script is a tag or a widget, and no part of this app.
                if name and not re.match(r"(\w+:)?//", name):
                    self.add(name, certain=False)

    def _texts(self, syntax: Syntax, node: Node) -> list[str | None]:
        if (plain := syntax.literal(node)) is not None:
            return [plain]

        def attempt(evaluator: Evaluator) -> tuple[Value, Choice | None]:
            value = evaluator.value(Expression(syntax, node, NO_CALLS))
            choice = unknown(value).choice
            # Following a library's loader through all of its callers costs much and finds nothing.
            return value, choice if len(evaluator.chosen) < 2 and len(syntax.data) < 1 << 16 else None

        outcomes = each_way(self._view, attempt)
        self.unknown |= any(not choice.exact for choice in outcomes.choices)
        return [value if isinstance(value, str) else None for value, _ in outcomes.found]

    def _read_webpack(self, syntax: Syntax) -> bool:
        found = False
        for name in syntax.matches(_CHUNK_FILE):
            self._view.deadline.check()
            member = syntax.parent(name)
            function = written(syntax, member) if member else None
            if function is None or function.type not in FUNCTIONS or ".js" not in syntax.text(function):
                continue
            # Each chunk's file may be named in a table, or be made from a number that another chunk asks for.
            found = self.unknown = True
            code = syntax.data[function.start_byte : function.end_byte]
            keys = [b"".join(match) for match in _CHUNK_KEY.findall(code)] or _CHUNK_WANTED.findall(
                syntax.data
            )
            public = _PUBLIC_PATH.search(syntax.data)
            evaluator = Evaluator(self._view)
            for count, key in enumerate(dict.fromkeys(key.decode() for key in keys)):
                evaluator = evaluator if count % 50 else Evaluator(self._view)
                number = int(float(key)) if re.fullmatch(r"\d{1,12}(e\d)?", key) else key
                file = evaluator.value(
                    calls.apply(evaluator, Expression(syntax, function, NO_CALLS), [number])
                )
                if isinstance(file, str):
                    folder = public[1].decode(errors="replace") if public else ""
                    absolute = folder.startswith(("/", "http"))
                    self.add(folder + file if absolute else self._beside(file) or file, certain=False)
        return found

    def _listed_files(self, span: ScriptRange) -> Iterator[str]:
        """Vite, Next and Turbopack list their chunks as paths from a folder that the script is itself in."""
        data = self._module.data
        vite = data.find(b"__vite__", span.start, span.end) >= 0
        for end in _FILE_END.finditer(data, span.start, span.end):
            self._view.deadline.check()
            if start := _FILE_START.search(data, max(span.start, end.start() - 200), end.start()):
                path = (start[1] + end[0]).decode()
                if guess := path if vite and path.startswith("./") else self._beside(path):
                    yield guess

    def _beside(self, path: str) -> str | None:
        own = [self._base] if self._module.kind != "html" else list(self.imports)[:20]
        folder, slash, _ = path.lstrip("/").partition("/")
        for url in own if slash and folder not in (".", "..") else ():
            address = urlsplit(url)
            if (at := address.path.rfind(f"/{folder}/")) >= 0:
                return f"{address.scheme}://{address.netloc}{address.path[:at]}/{path.lstrip('/')}"
        return None
