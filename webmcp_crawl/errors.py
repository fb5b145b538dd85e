"""The one error that commands show without a traceback."""


class UsageError(Exception):
    """Bad usage, bad input or no usable browser (exit 2). The message names the cause and the fix."""
