"""`webmcp-crawl history`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.survey.diff.pages import Comparison
from webmcp_crawl.survey.sites.history import site_history
from webmcp_crawl.survey.sites.index import SiteIndex
from webmcp_crawl.survey.sites.terminal import print_history
from webmcp_crawl.survey.store import Store
from webmcp_crawl.text.origins import site_of


def command(
    store: Annotated[Path, Argument(metavar="STORE", help="A survey's store.")],
    name: Annotated[str, Argument(metavar="SITE", help="A domain, or any URL on it.")],
    config_file: options.ConfigFile = None,
) -> None:
    """Show one site of a survey: its nights, its tools' versions, and when each finding came and went."""
    comparison = Comparison(load_config(config_file))
    host = f"[{name}]" if name.count(":") > 1 and "[" not in name else name
    if not (site := site_of(name if "://" in name else f"https://{host}")):
        raise UsageError(f"'{name}' names no site. Give a domain, such as shop.example, or a URL.")
    with closing(SiteIndex.of_site(Store.open(store), site)) as index:
        history = site_history(index, site, comparison)
    if not history.outcomes:
        raise UsageError(
            f"No night in {store} has a page of {site}. "
            f'To see which sites there are: webmcp-crawl query {store} "SELECT DISTINCT site FROM pages"'
        )
    print_history(history)
