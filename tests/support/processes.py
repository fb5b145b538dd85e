"""The processes that a test has started."""

import psutil


def is_alive(process):
    """One that has ended, and that its parent has not yet waited for, is not."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
