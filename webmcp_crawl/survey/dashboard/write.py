"""Writing every page of the dashboard."""

import re
from contextlib import closing
from datetime import date

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.survey.dashboard.figures import NightFigures
from webmcp_crawl.survey.dashboard.night_pages import write_night_pages
from webmcp_crawl.survey.dashboard.overview import list_names, render_overview
from webmcp_crawl.survey.dashboard.pages import SITE_PAGES, STYLESHEET, stylesheet
from webmcp_crawl.survey.dashboard.site_pages import write_site_list, write_site_pages
from webmcp_crawl.survey.data.statistics import statistics_of
from webmcp_crawl.survey.diff.log import ChangeLog
from webmcp_crawl.survey.diff.pages import Comparison
from webmcp_crawl.survey.sites.index import SiteIndex
from webmcp_crawl.survey.store import Store

_NOTICE = re.compile(rb'<p class="notice" id="under-way".*?</p>')


def write_dashboard(store: Store, config: Config) -> None:
    """Every night must have its `changes.jsonl`."""
    stored = store.nights()
    nights = [
        NightFigures(night.date, counts, night.folder.run(), (night.folder.path / "report.html").is_file())
        for night, counts in zip(stored, statistics_of(store, stored), strict=True)
    ]
    (store.path / SITE_PAGES).mkdir(parents=True, exist_ok=True)
    replace_file(store.path / STYLESHEET, stylesheet().encode())
    with closing(SiteIndex.of_store(store)) as index:
        sites = index.notable_sites()
        write_site_pages(store, index, sites, Comparison(config))
    write_site_list(store, nights[-1], sites, list_names(nights[-1].counts))
    write_night_pages(store, nights, sites)
    with closing(ChangeLog.load(stored[-1].changes_file)) as changes:
        replace_file(store.dashboard, render_overview(nights, changes, sites).encode())


def announce_night(store: Store, day: date) -> None:
    """Say on the dashboard that a night has begun. A survey that is killed cannot say so afterwards."""
    if store.dashboard.is_file():
        notice = (
            f'<p class="notice" id="under-way">The night of {day} was begun and is unfinished: it is still '
            "running, or it was stopped. This page does not have its latest results.</p>"
        )
        replace_file(store.dashboard, _NOTICE.sub(notice.encode(), store.dashboard.read_bytes(), count=1))
