"""Scripts of the size and look of a real site's: minified, compressed, and spread over three hosts."""

import gzip
import random
import string
from functools import cache

# Kilobytes before compression. webpack's runtime in `main` names the chunks, and no page does.
OWN = {"framework": 140, "main": 120, "app": 180, "page": 30, "vendor": 250, "consent": 20}
CHUNKS = {101: 60, 214: 25, 377: 90, 842: 15}
SHARED = {"jquery": 90, "analytics": 50, "player": 200}
CONTAINER = 250
_WORDS = [
    "value",
    "length",
    "props",
    "state",
    "children",
    "render",
    "target",
    "source",
    "model",
    "context",
    "name",
    "tool",
    "from",
    "import",
    "type",
]
_STATEMENTS = (
    "function {f}({a},{b}){{return {a}.{w}==={b}.{v}?{a}[{n}]:{b}.{w}({a},{n})}}",
    'function {f}({a}){{if(!{a}.{w})throw Error("No {v} from {w} "+{a});for(var {b} in {a}){a}.{v}++}}',
    'function {f}({a},{b}){{var c=document.createElement("div");c.className="{w}-{v}";{b}.{w}=c;return {a}}}',
    'var {f}={{{w}:{n},{v}:"{w}_{f}",get:({a})=>{a}.{v}.map({b}=>{b}.{w}+{n})}};',
)


def _code(name: str, kilobytes: int) -> str:
    parts: list[str] = []
    chance, size = random.Random(name), 0
    while size < kilobytes * 1000:
        a, b = chance.sample("etnrio", 2)
        w, v = chance.sample(_WORDS, 2)
        f = "".join(chance.choices(string.ascii_letters, k=2)) + str(len(parts))
        parts.append(chance.choice(_STATEMENTS).format(f=f, a=a, b=b, w=w, v=v, n=chance.randrange(999)))
        size += len(parts[-1])
    return f"(()=>{{{''.join(parts)}}})();"


def chunk_path(number: int) -> str:
    return f"/static/js/{number}.{number * 7919:x}.chunk.js"


@cache
def compressed(name: str) -> bytes:
    sizes = OWN | SHARED | {"gtm": CONTAINER} | {str(number): size for number, size in CHUNKS.items()}
    code = _code(name, sizes[name])
    if name == "main":
        table = ",".join(f'{number}:"{number * 7919:x}"' for number in CHUNKS)
        code += (
            f'(()=>{{var r={{}};r.u=e=>"static/js/"+e+"."+{{{table}}}[e]+".chunk.js",r.p="/",'
            'r.l=e=>{var s=document.createElement("script");s.src=r.p+r.u(e);document.head.append(s)};'
            f"r.l({min(CHUNKS)})}})();"
        )
    return gzip.compress(code.encode())


def head(site: int, port: int) -> str:
    """The scripts of a page, with a tag manager's snippet and the state that a framework writes in."""
    own, shared = urls(site, port)
    sources = [*shared, *own[: len(OWN)]]
    products = ",".join(
        f'{{"id":{n},"title":"Product {n}","image":"/img/{n}.png","price":{n}.5}}' for n in range(600)
    )
    return (
        "".join(f'<meta property="og:{word}" content="Shop {site}">' for word in _WORDS)
        + "".join(f'<script defer src="{source}"></script>' for source in sources)
        + "<script>(function(w,d,s,l,i){w[l]=w[l]||[];"
        "w[l].push({'gtm.start':new Date().getTime(),event:'gtm.js'});"
        "var j=d.createElement(s),dl=l!='dataLayer'?'&l='+l:'';j.async=true;"
        f"j.src='http://tags.localhost:{port}/gtm.js?id='+i+dl;d.head.append(j)}})"
        f"(window,document,'script','dataLayer','GTM-{site:07}');</script>"
        f'<script type="application/json">[{products}]</script>'
    )


def urls(site: int, port: int) -> tuple[list[str], list[str]]:
    """Those that only this site has, and those that all sites share."""
    paths = [*(f"/static/js/{name}.{site * 104729 % 65536:04x}.js" for name in OWN), *map(chunk_path, CHUNKS)]
    own = [f"http://s{site}.localhost:{port}{path}" for path in paths]
    shared = [f"http://cdn.localhost:{port}/lib/{name}.min.js" for name in SHARED]
    return [*own, f"http://tags.localhost:{port}/gtm.js?id=GTM-{site:07}"], shared
