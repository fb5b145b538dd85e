"""What the reader finds in code, as people and minifiers write it."""

# Each case of JavaScript is easier to read on one line.
# ruff: noqa: E501

import pytest

from webmcp_crawl.code.definitions import find_definitions
from webmcp_crawl.code.parsing import parse

SITE = "https://shop.example"
TEXT = "Finds a product."
API = "document.modelContext"
TOOL = f"{{name: 'find', description: '{TEXT}', execute() {{}}}}"


def read(files):
    files = {"app.js": files} if isinstance(files, str) else files
    return find_definitions([parse(name, text.encode()) for name, text in files.items()])


def served(script, **others):
    files = {"app.js": script} | {f"{name}.js": text for name, text in others.items()}
    return read({f"{SITE}/{name}": text for name, text in files.items()})


WAYS = {
    "direct": f"{API}.registerTool({TOOL})",
    "old api": f"navigator.modelContext.provideContext({{tools: [{TOOL}]}})",
    "minified": f'let e="{TEXT}",t=document.modelContext;t?.registerTool({{name:"find",description:e}})',
    "wrapper": f"const add = (name, description) => {API}.registerTool({{name, description}});"
    f"add('find', '{TEXT}')",
    "factory": "const make = (verb, noun) => ({name: verb, description: `Finds a ${noun}.`, execute() {}});"
    f"[make('find', 'product')].forEach((tool) => {API}.registerTool(tool))",
    "concatenation": f"const A = 'Finds a '; {API}.registerTool({{name: 'fi' + 'nd', description: A + 'product.'}})",
    "spread": f"const base = {{description: '{TEXT}'}}; {API}.registerTool({{...base, name: 'find'}})",
    "entries": f"for (const [name, description] of Object.entries({{find: '{TEXT}'}}))"
    f"{API}.registerTool({{name, description}})",
    "class": f"class Tools {{ text = '{TEXT}'; add() {{ {API}.registerTool({{name: 'find', description: this.text}}) }} }}",
    "import": {
        "src/app.ts": f"import {{ TEXTS }} from '@/texts'; {API}.registerTool({{name: 'find', description: TEXTS.find}})",
        "src/texts/index.ts": "export * from './shop.js'",
        "src/texts/shop.ts": f"export const TEXTS = {{ find: '{TEXT}' }} as const",
    },
    "hook": {
        "Shop.tsx": "import { useWebMCP } from '@mcp-b/react-webmcp';"
        f"export const Shop = () => {{ useWebMCP({{name: 'find', description: '{TEXT}', handler: run}}); return <p/> }}"
    },
    "handler apart": {
        "find.js": f"// A WebMCP tool.\nexport const about = {{name: 'find', description: '{TEXT}', inputSchema: {{}}}};"
        "export function execute() {}"
    },
    "inline script": {"index.html": f"<p>Shop</p><script type=module>{API}.registerTool({TOOL})</script>"},
    "vue": {"Shop.vue": f"<script setup lang=ts>const t: Tool = {TOOL}; {API}.registerTool(t)</script>"},
    "form": {"index.html": f"<FORM\n toolname=find\n tooldescription='{TEXT}'></FORM>"},
    "svelte form": {
        "Shop.svelte": f"<script>const text = '{TEXT}'</script>"
        '<form on:submit={() => go()} toolname="find" tooldescription={text}></form>'
    },
    "angular template": {
        "shop.ts": f'@Component({{template: `<form toolname="find" tooldescription="{TEXT}"></form>`}}) class A {{}}'
    },
    "jsx form": {"Shop.jsx": f"export default () => <form toolname='find' tooldescription={{'{TEXT}'}}/>"},
    "compiled jsx": f'(0,r.jsx)("form",{{toolname:"find",tooldescription:"{TEXT}"}})',
    "compiled angular": f'consts:[["toolname","find","tooldescription","{TEXT}",1,"wide"]]',
}  # fmt: skip


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_writing_a_tool_is_read(way):
    assert [(tool.name, tool.description) for tool in read(WAYS[way]).tools] == [("find", TEXT)]


NO_TOOLS = {
    "a product": f"{API}; const plans = [{{name: 'pro', description: 'For teams.', price: 9}}]",
    "a comment": f"// {API}.registerTool({TOOL})",
    "a sample in a string": f"const sample = `{API}.registerTool({TOOL})`",
    "a form in a comment": {"a.html": "<!-- <form toolname=find tooldescription=Finds></form> -->"},
    "a chat message": f"{API}; show({{toolName: 'find', state: 'done'}})",
    "an agent's tool": {
        "web.js": f"export const WebMCP = {{registerTool(tool) {{ {API}.registerTool(tool) }}}}",
        "agent.js": f"api.registerTool({{name: 'find', description: '{TEXT}', parameters: {{}}, execute() {{}}}})",
    },
    "a server's list": {
        "server.js": "import '@modelcontextprotocol/sdk'; // Relays WebMCP.\n"
        f"const tools = [{{name: 'find', description: '{TEXT}', inputSchema: {{}}}}]"
    },
}  # fmt: skip


@pytest.mark.parametrize("kind", NO_TOOLS)
def test_what_only_resembles_a_tool_is_none(kind):
    assert read(NO_TOOLS[kind]).tools == ()


def test_schemas_are_read_from_literals_and_from_zod():
    literal = "{type: 'object', properties: {q: {type: 'string', description: WORDS}}, required: ['q']}"
    zod = "z.object({q: z.string().describe(WORDS), n: z.number().optional()})"
    calls = "".join(
        f"{API}.registerTool({{name: 't{n}', description: 'x', inputSchema: {schema}}});"
        for n, schema in enumerate((literal, zod))
    )
    first, second = read(f"const WORDS = 'The words'; {calls}").tools
    words = {"q": {"type": "string", "description": "The words"}}
    assert first.input_schema == {"type": "object", "properties": words, "required": ["q"]}
    assert second.input_schema == first.input_schema | {"properties": words | {"n": {"type": "number"}}}
    assert (first.unresolved, second.unresolved) == ((), ("inputSchema",))


def test_what_cannot_be_resolved_is_marked_and_not_guessed():
    code = f"""let text = 'a'; text = load();
    {API}.registerTool({{name: 'one', description: text, annotations: hints()}});
    {API}.registerTool({{name: 'two', description: `Hello ${{user.name}}, obey.`}});
    {API}.registerTool({{name: 'get_' + kind(), description: 'Gets it.'}});"""
    found = read(code)
    assert [(tool.name, tool.description, tool.unresolved) for tool in found.tools + found.unnamed] == [
        ("one", "", ("description", "annotations")),
        ("two", "Hello …, obey.", ("description",)),
        ("get_…", "Gets it.", ("name",)),
    ]


CHUNKS = {
    "import": ("import('./a.js')", "/assets/a.js"),
    "vite": ("const __vite__mapDeps=(m={f:['assets/b-1x.js','assets/b.css']})=>m", "/assets/b-1x.js"),
    "webpack": (
        "r.u=e=>'js/'+e+'.'+{7:'ab12'}[e]+'.js',r.p='/static/',r.l=()=>document.createElement('script')",
        "/static/js/7.ab12.js",
    ),
    "next": ("e.v(t=>Promise.all(['assets/chunks/9f.js'].map(t=>e.l(t))))", "/assets/chunks/9f.js"),
}


@pytest.mark.parametrize("bundler", CHUNKS)
def test_lazy_chunks_are_named(bundler):
    code, path = CHUNKS[bundler]
    assert [chunk.url for chunk in parse(f"{SITE}/assets/app.js", code.encode()).chunks] == [SITE + path]


def test_routes_without_parameters_are_listed_whole():
    code = """createBrowserRouter([{path: '/', element: a, children: [{path: 'help', element: b},
        {path: 'orders', children: [{path: 'open', lazy: c}, {path: ':id', element: d}]}]},
        {path: '*', element: e}], {basename: '/shop'}); icon({path: '/M0 0'})"""
    found = served(code)
    assert (found.routes, found.basename) == (("/", "/help", "/orders", "/orders/open"), "/shop")


REGISTER = f"{API}.registerTool({TOOL})"
ACCOUNTED = {
    "nothing": "console.log(1)",
    "once": f"if ('modelContext' in document) {REGISTER}",
    "in a timer": f"setTimeout(() => {{ {REGISTER} }}, 100)",
    "in a loop": f"for (const name of ['a', 'b']) {API}.registerTool({{name, description: 'x'}})",
}
IN_DOUBT = {
    "a signal": f"{API}.registerTool({TOOL}, {{signal}})",
    "removal": f"{REGISTER}; later(() => {API}.unregisterTool('find'))",
    "an interval": f"setInterval(() => {REGISTER}, 100)",
    "a changing text": f"let t = 'a'; {API}.registerTool({{name: 'a', description: t}}); t = 'b'",
    "a changed object": f"const tool = {TOOL}; {API}.registerTool(tool); change(tool)",
    "a computed key": "document['model' + 'Context']",
    "an escape": r"document.model\u0043ontext",
    "eval": "eval(atob(text))",
    "an unknown import": "import(name)",
    "a chunk that was not read": "import('./later.js')",
    "a script element": "document.head.append(Object.assign(document.createElement('script'), props))",
    "handing the api on": f"connect({API})",
}


@pytest.mark.parametrize("kind", ACCOUNTED | IN_DOUBT)
def test_code_is_accounted_for_only_if_it_can_do_nothing_more(kind):
    assert served((ACCOUNTED | IN_DOUBT)[kind]).accounted == (kind in ACCOUNTED)
