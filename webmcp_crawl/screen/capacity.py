"""How many pages the screen may have in flight."""

import contextlib
import sys

_PAGES = 256
# A page keeps up to three connections to each of a few hosts.
_FILES_A_PAGE = 16


def screen_window() -> int:
    """Raises this process's limit of open files, which is often 1,024, as far as is needed and allowed."""
    if sys.platform == "win32":
        return 32  # There, the event loop can watch 512 sockets.
    import resource

    wanted = 2 * _PAGES * _FILES_A_PAGE
    soft, hard = (wanted if each < 0 else each for each in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            limits = min(wanted, hard), resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
            soft = limits[0]
    return min(_PAGES, soft // _FILES_A_PAGE)
