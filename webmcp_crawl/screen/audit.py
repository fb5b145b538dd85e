"""Which screened sites are opened all the same, to measure what the screen misses."""

import hashlib
from datetime import date


def drawn(site: str, night: date, share: float) -> bool:
    """Each night's draw is independent of the others, and the same on every shard and worker.

    Going round the list in turn would overstate the misses: those that earlier nights caught are no longer
    screened, so tonight's part would hold more of them than the rest.
    """
    digest = hashlib.sha256(f"{night} {site}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6]) < share * (1 << 48)
