"""Writing every report of a run folder."""

from dataclasses import replace

import orjson

from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.reports.html.report import write_html
from webmcp_crawl.reports.markdown import render_markdown
from webmcp_crawl.reports.sarif.log import render_sarif
from webmcp_crawl.reports.summary import Summary
from webmcp_crawl.reports.tally import summarize
from webmcp_crawl.text.visible import inert_json


def write_reports(folder: RunFolder, config: Config) -> Summary:
    try:
        pages = write_html(folder, folder.path / "report.html", config.shows)
        summary = summarize(folder, config, pages=pages)
        sarif, left_out = render_sarif(folder.findings(), summary, config)
        summary = replace(summary, tool_table=pages.table.rows(), sarif_left_out=left_out)
        replace_file(folder.path / "findings.sarif", sarif)
        replace_file(folder.path / "report.md", render_markdown(summary).encode())
        # It comes last, so that a current summary shows that the other reports are current too.
        as_json = orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
        replace_file(folder.path / "summary.json", inert_json(as_json.decode()).encode())
    except OSError as error:
        raise UsageError(
            f"Cannot write the reports in {folder.path}: {error.strerror}. "
            f"The records are kept; once that is fixed, run: webmcp-crawl report {folder.path}"
        ) from None
    return summary
