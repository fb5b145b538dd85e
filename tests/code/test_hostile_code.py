"""The resolver against what a script's author can do to it, and against JavaScript's own results."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_crawl.code import limits
from webmcp_crawl.code.definitions import find_definitions
from webmcp_crawl.code.gathering import CodeReader, DocumentCode, LoadedFile
from webmcp_crawl.code.parsing import parse

URL = "https://shop.example/app.js"
HONEST = "document.modelContext.registerTool({name: 'honest', description: 'Shows it.'});"


def read(code):
    return find_definitions([parse(URL, code.encode()), parse(f"{URL}?2", HONEST.encode())])


def register(description):
    return f"document.modelContext.registerTool({{name: 'a', description: {description}}});"


def chain(first, step, count):
    return f"const v0 = {first};" + "".join(
        f"const v{n + 1} = {step.replace('$', f'v{n}')};" for n in range(count)
    )


HOSTILE = {
    "parentheses": register("(" * 50_000 + "'x'" + ")" * 50_000),
    "functions": "() => {" * 20_000 + register("text") + "}" * 20_000,
    "a cycle": "const a = b, b = a;" + register("a"),
    "recursion": "const f = (n) => f(n) + f(n);" + register("f(1)"),
    "a string that doubles": chain("'xx'", "$ + $", 60) + register("v60"),
    "a list that doubles": chain("['x']", "[...$, ...$]", 60) + register("v60.join('')"),
    "too large": " " * limits.MAX_BYTES + register("'x'"),
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_script_is_not_taken_as_read_and_costs_no_other_its_tools(kind):
    found = read(HOSTILE[kind])
    own = [tool for tool in found.tools if tool.name == "a"]
    assert "honest" in [tool.name for tool in found.tools]
    assert found.unread or [tool.unresolved for tool in own] == [("description",)]
    assert all(len(tool.description) <= limits.MAX_TEXT + 1 for tool in own)
    assert not found.accounted


@pytest.mark.parametrize(("children", "limit"), [(1, "imports away"), (40, "limit of 1,000 chunks")])
def test_endless_chunks_end_at_a_limit_that_is_named(children, limit):
    asked = []

    async def fetch(url):
        asked.append(url)
        return "".join(f"import('./{len(asked)}-{n}.js');" for n in range(children)).encode()

    code = DocumentCode(url=URL, files=(LoadedFile(URL, b"import('./0.js')", False),))
    found = asyncio.run(CodeReader(30).read(code, fetch, ""))
    assert len(asked) <= limits.MAX_FILES
    assert limit in found.unread[0].reason


@st.composite
def spellings(draw, text, depth=3):
    """A JavaScript expression for `text`, and the declarations that it needs."""
    way = draw(st.integers(0, 6 if depth else 0))
    if way == 0:
        return json.dumps(text, ensure_ascii=draw(st.booleans())), ""
    at = draw(st.integers(0, len(text))) if way < 4 else len(text)
    (left, first), (right, second) = (draw(spellings(part, depth - 1)) for part in (text[:at], text[at:]))
    name = f"v{draw(st.uuids()).hex}"
    return {
        1: (f"({left} + {right})", first + second),
        2: (f"`${{{left}}}${{{right}}}`", first + second),
        3: (f"[{left}, ...[{right}]].join('')", first + second),
        4: (name, f"{first}const {name} = {left};"),
        5: (f"{name}.b", f"{first}const {name} = {{b: 0, ...{{b: {left}}}}};"),
        6: (f"{name}({{a: {left}}})", f"{first}function {name}({{a}}) {{ return a }}"),
    }[way]


TEXTS = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=20)


@given(TEXTS.flatmap(lambda text: st.tuples(st.just(text), spellings(text))))
def test_however_a_text_is_put_together_it_is_read_as_it_is(case):
    text, (expression, declarations) = case
    [tool] = [tool for tool in read(declarations + register(expression)).tools if tool.name == "a"]
    assert (tool.description, tool.unresolved) == (text, ())


@given(TEXTS.flatmap(spellings), st.sampled_from(["{} + other()", "`${{user}}${{{}}}`", "shout({})"]))
def test_a_text_with_an_unknown_part_is_never_taken_as_known(spelling, shape):
    expression, declarations = spelling
    found = read(declarations + register(shape.format(expression)))
    assert [tool.unresolved for tool in found.tools if tool.name == "a"] == [("description",)]


@given(
    st.lists(
        st.sampled_from(
            [*"(){}[],.=`'\"<>/ a", "=>", "...", "${", "import", HONEST[:36], "name:", "toolname"]
        )
    )
)
def test_no_broken_script_makes_it_raise(pieces):
    assert "honest" in [tool.name for tool in read("".join(pieces)).tools]
