"""A self-contained HTML page that can make no request and run no script but its own."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from webmcp_crawl.records.version import VERSION
from webmcp_crawl.text.visible import inert_json, visible

_PACKAGE = "webmcp_crawl.reports.html"


def asset(package: str, name: str) -> str:
    """The text of a file that ships in `package`."""
    return files(package).joinpath(name).read_text(encoding="utf-8")


def render_template(package: str, name: str, /, **values: object) -> Markup:
    """Fill a Jinja template of `package`. Values are escaped, and invisible characters spelled out."""
    return Markup(_environment(package).get_template(name).render(values))


def render_document(
    title: str, body: Markup, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), data: object = None
) -> str:
    """A whole page around `body`, in the look of `theme.css`.

    `styles` and `scripts` are our own source text; the policy admits them by hash, so `style` attributes,
    inline handlers and `innerHTML` do not work. The scripts run as one module, and find `data` as JSON in
    the element with the id `data`.
    """
    style = "\n".join([asset(_PACKAGE, "theme.css"), *styles])
    script = "\n".join(scripts)
    policy = (
        "default-src 'none'",
        f"style-src {_hash(style)}",
        f"script-src {_hash(script)}" if script else "script-src 'none'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",
    )
    # With no `<` left, nothing in the data can end its element or open a comment.
    json = "" if data is None else inert_json(orjson.dumps(data).decode()).replace("<", "\\u003c")
    return str(
        render_template(
            _PACKAGE,
            "document.html",
            title=title,
            policy=Markup("; ".join(policy)),
            style=Markup(style),
            body=body,
            data=Markup(json),
            script=Markup(script),
            version=VERSION,
        )
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _show_invisible(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_show_invisible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
