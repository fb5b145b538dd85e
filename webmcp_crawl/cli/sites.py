"""`webmcp-crawl sites`."""

from typing import Annotated

from typer import Argument

from webmcp_crawl.cli import options
from webmcp_crawl.targets.exclusions import Exclusions
from webmcp_crawl.targets.lists import Targets
from webmcp_crawl.targets.shards import in_shard, parse_shard
from webmcp_crawl.text.masking import mask


def command(
    file: Annotated[str, Argument(metavar="FILE", help="A site list, or - for standard input.")],
    column: options.Column = None,
    exclude: options.Exclude = None,
    shard: options.ShardFlag = None,
) -> None:
    """Print the URLs that a list yields, in order. Makes no request."""
    part = None if shard is None else parse_shard(shard)
    exclusions = Exclusions(exclude)
    targets = Targets((), file, column)
    targets.check()
    for target in targets:
        if in_shard(target.url, part) and not exclusions.covers(target.url):
            # A front page's URL has no room for a secret, and looking for one would double the time.
            is_front_page = target.url.endswith("/") and target.url.count("/") == 3
            print(target.url if is_front_page else mask(target.url))
