"""A page for each site that ever had a tool or a finding, and the list in which sites are searched."""

from collections.abc import Mapping, Set

from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.reports.html.document import asset, render_document
from webmcp_crawl.survey.dashboard.figures import NightFigures
from webmcp_crawl.survey.dashboard.pages import PACKAGE, SITE_LIST, SITE_PAGES, Links, render, site_file
from webmcp_crawl.survey.data.statistics import site_rows
from webmcp_crawl.survey.diff.display import shown
from webmcp_crawl.survey.diff.pages import Comparison
from webmcp_crawl.survey.sites.history import site_history
from webmcp_crawl.survey.sites.index import SiteIndex
from webmcp_crawl.survey.store import Store

# The list is one file, and a browser must be able to load it.
_MOST_SITES_WITHOUT_A_PAGE = 150_000


def write_site_pages(store: Store, index: SiteIndex, sites: Set[str], comparison: Comparison) -> None:
    folder, links = store.path / SITE_PAGES, Links(sites, "../../")
    for site in sites:
        history = site_history(index, site, comparison)
        html = render("site.html", links, history=history, last=index.nights[-1].date)
        replace_file(folder / site_file(site), html.encode())
    # Deleting the nights of a site that opted out must take its page away too.
    for stale in {file.name for file in folder.glob("*.html")} - set(map(site_file, sites)):
        (folder / stale).unlink()


def write_site_list(store: Store, night: NightFigures, sites: Set[str], lists: Mapping[str, str]) -> None:
    numbers = {name: number for number, name in enumerate(lists)}
    rows: list[tuple[object, ...]] = []
    unseen, without_page = set(sites), 0
    for row in site_rows(store.night(night.date)):
        unseen.discard(row.site)
        without_page += row.site not in sites
        if row.site in sites or without_page <= _MOST_SITES_WITHOUT_A_PAGE:
            counted = [numbers[name] for name in row.lists if name in numbers]
            file = site_file(row.site) if row.site in sites else None
            rows.append((shown(row.site, 270), file, row.status, row.tools, row.worst, counted))
    rows += [(shown(site, 270), site_file(site), None, 0, None, []) for site in sorted(unseen)]
    left_out = max(0, without_page - _MOST_SITES_WITHOUT_A_PAGE)
    page = render_document(
        f"Sites, {night.date}",
        render("site_list.html", Links(sites, "../"), night=night, left_out=left_out),
        styles=[asset(PACKAGE, "dashboard.css")],
        scripts=[asset(PACKAGE, "site_list.js")],
        data={"lists": list(lists.items()), "sites": rows},
    )
    replace_file(store.path / SITE_LIST, page.encode())
