"""The pages of each night: its changes in brief, and every change of each type."""

import contextlib
import shutil
from collections.abc import Sequence, Set
from itertools import count, islice

from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.survey.dashboard.figures import OUTCOMES, NightFigures
from webmcp_crawl.survey.dashboard.pages import Links, render
from webmcp_crawl.survey.diff.change import ChangeType
from webmcp_crawl.survey.diff.log import ChangeGroup, ChangeLog
from webmcp_crawl.survey.store import Night, Store, stamp

_GROUPS_IN_BRIEF = 10
_GROUPS_ON_A_PAGE = 200


def in_brief(changes: ChangeLog) -> dict[ChangeType, list[ChangeGroup]]:
    """The first groups of each type, which are also the first on that type's own pages."""
    return {kind: list(changes.groups(kind, _GROUPS_IN_BRIEF)) for kind in ChangeType}


def write_night_pages(store: Store, nights: Sequence[NightFigures], sites: Set[str]) -> None:
    """A night's pages are written again only if something that they show has changed."""
    dates = [None, *(night.date for night in nights), None]
    for figures, before, after in zip(nights, dates, dates[2:], strict=False):
        night, note = store.night(figures.date), store.cache / f"pages-{figures.date}"
        page = night.folder.path / "changes.html"
        files = stamp(night.changes_file, night.folder.run_file)
        basis = f"{VERSION} {before} {after} {figures.has_report} {files}"
        if page.is_file() and note.is_file() and note.read_bytes() == basis.encode():
            continue
        with contextlib.closing(ChangeLog.load(night.changes_file)) as changes:
            _write_lists(night, changes, Links(sites, "../../"))
            html = render(
                "night.html",
                Links(sites, "../"),
                night=figures,
                before=before,
                after=after,
                outcomes=OUTCOMES,
                changes=in_brief(changes),
                change_counts=changes.counts,
            )
        replace_file(page, html.encode())
        note.write_text(basis)


def _write_lists(night: Night, changes: ChangeLog, links: Links) -> None:
    folder = night.folder.path / "changes"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for kind, total in changes.counts.items():
        groups, left = changes.groups(kind, None, pages=None), total
        for number in count(1):
            if not (part := list(islice(groups, _GROUPS_ON_A_PAGE))):
                break
            left -= sum(group.count for group in part)
            html = render(
                "change_list.html",
                links,
                day=night.date,
                kind=kind,
                total=total,
                groups=part,
                number=number,
                left=left,
            )
            (folder / f"{kind}-{number}.html").write_text(html, encoding="utf-8")
