"""Look-alike names."""

import re

from webmcp_crawl.text.disguise import fold

_ALIKE = str.maketrans("01i|35$", "ollless")


def skeleton(name: str) -> str:
    """Equal for names that a reader would take for one another: `get_cart`, `getCart`, `gеt-cаrt`."""
    letters = re.sub(r"[\W_]+", "", fold(name).casefold().translate(_ALIKE))
    return letters.replace("rn", "m").replace("vv", "w")
