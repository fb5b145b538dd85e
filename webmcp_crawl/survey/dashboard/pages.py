"""What the dashboard's pages share: their addresses, and the functions that their templates call."""

import hashlib
import re
from collections.abc import Set
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from webmcp_crawl.reports.audit import interval, percent, sentences
from webmcp_crawl.reports.html.document import asset, render_template
from webmcp_crawl.survey.dashboard.figures import share, short_date
from webmcp_crawl.survey.diff.display import shown
from webmcp_crawl.text.origins import site_of

PACKAGE = "webmcp_crawl.survey.dashboard"
# Paths from the top of the store.
SITE_LIST = "dashboard/sites.html"
SITE_PAGES = "dashboard/sites"
STYLESHEET = "dashboard/style.css"
_LONGEST_PATH = 60


@dataclass(frozen=True, slots=True)
class Links:
    """Relative addresses, so that a store opens from disk and from any folder of a static host."""

    # The sites that have a page.
    sites: Set[str]
    # The way from the page that is being written up to the top of the store.
    root: str = ""

    def site(self, site: str, tool: str = "") -> str:
        if site not in self.sites:
            return f"{self.root}{SITE_LIST}#q={quote(site, safe='')}"
        return f"{self.root}{SITE_PAGES}/{site_file(site)}" + (f"#{tool_anchor(tool)}" if tool else "")

    def page(self, url: str, tool: str = "") -> str:
        return self.site(site_of(url), tool)

    def list(self, name: str = "") -> str:
        return f"{self.root}{SITE_LIST}" + (f"#list={quote(name, safe=':')}" if name else "")

    def night(self, night: object) -> str:
        return f"{self.root}{night}/changes.html"


def site_file(site: str) -> str:
    """A site's name comes from a record, so only a plain one may become a file's name."""
    plain = re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,200}", site)
    return f"{site if plain else '_' + _digest(site)}.html"


def tool_anchor(name: str) -> str:
    return f"tool-{name if re.fullmatch(r'[A-Za-z0-9_.-]+', name) else _digest(name)}"


def address(url: str) -> str:
    """A URL for reading. Its host is never cut, and a long path loses its middle."""
    host, slash, path = shown(url, 4000).removeprefix("https://").removesuffix("/").partition("/")
    if len(path) > _LONGEST_PATH:
        path = f"{path[: _LONGEST_PATH // 2]}…{path[-_LONGEST_PATH // 2 :]}"
    return host + slash + path


def render(template: str, links: Links, **values: object) -> Markup:
    functions = {
        f.__name__: f for f in (address, interval, percent, sentences, share, short_date, shown, tool_anchor)
    }
    return render_template(PACKAGE, template, links=links, n="{:,}".format, **functions, **values)


def stylesheet() -> str:
    """For the pages of sites and nights, which are too many to each hold a copy."""
    return asset("webmcp_crawl.reports.html", "theme.css") + asset(PACKAGE, "dashboard.css")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]
