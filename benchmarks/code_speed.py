"""How fast code is read, and whether the time grows in line with the size.

python -m benchmarks.code_speed [FOLDER]

Without a folder it reads made-up bundles. With one, it reads the scripts of each build in it.
"""

import sys
import time
from pathlib import Path

import tree_sitter_javascript
from tree_sitter import Language, Parser

from webmcp_crawl.code.definitions import find_definitions
from webmcp_crawl.code.parsing import parse


def bundle(megabytes: float) -> bytes:
    """Minified components, with a tool and a route after every hundred."""
    parts = ["const add=t=>document.modelContext.registerTool(t);"]
    for n in range(int(megabytes * 1e6 / 205)):
        parts.append(
            f"function c{n}(e){{const{{items:t,title:r}}=e,[o,a]=s.useState({n});return(0,j.jsx)('div',"
            f"{{className:'row',onClick:()=>a(o+1),children:t.filter(e=>e.id!=={n}).map(e=>r+e.label)}})}}"
        )
        if n % 100 == 0:
            parts.append(f"const d{n}='Shows row {n}.',r{n}={{path:'/row{n}',element:c{n}}};")
            parts.append(
                f"add({{name:'tool{n}',description:d{n},inputSchema:{{type:'object'}},execute:c{n}}});"
            )
    return "".join(parts).encode()


def measure(name: str, scripts: dict[str, bytes]) -> tuple[float, ...]:
    """The megabytes, the CPU seconds to read them, and those that tree-sitter alone takes to parse them."""
    began = time.process_time()
    found = find_definitions(
        [parse(f"http://localhost/{name}/{path}", code) for path, code in scripts.items()]
    )
    read = time.process_time()
    for code in scripts.values():
        Parser(Language(tree_sitter_javascript.language())).parse(code)
    row = sum(map(len, scripts.values())) / 1e6, read - began, time.process_time() - read
    _show(name, row, len(found.tools))
    for unread in found.unread:
        print(f"  not read: {unread}")
    return row


def _show(name: str, row: tuple[float, ...], tools: object = "") -> None:
    megabytes, seconds, parsing = row
    print(f"{name:<24}{megabytes:>8.2f}{megabytes / seconds:>8.2f}{megabytes / parsing:>14.2f}{tools:>7}")


def main() -> None:
    print(f"{'':<24}{'MB':>8}{'MB/s':>8}{'parsing alone':>14}{'tools':>7}")
    if len(sys.argv) == 1:
        times = [measure(f"made-up-{size}", {"app.js": bundle(size)})[1] for size in (0.5, 1, 2, 4)]
        print(f"Eight times the size takes {times[-1] / times[0]:.1f} times the time.")
        return
    rows = []
    for build in sorted(Path(sys.argv[1]).iterdir()):
        if scripts := {file.relative_to(build).as_posix(): file.read_bytes() for file in build.rglob("*.js")}:
            rows.append(measure(build.name, scripts))
    _show("all", tuple(map(sum, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
