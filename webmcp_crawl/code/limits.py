"""How much is read. Code is hostile data, so every loop here is bounded by one of these."""

import time

# A syntax tree takes some sixty times the memory of its text.
MAX_BYTES = 8 << 20
# CPU seconds for parsing one module, again for evaluating it, and again for following its handlers.
MODULE_SECONDS = 5.0
# CPU seconds for one call of `find_definitions`, unless its caller says otherwise.
TOTAL_SECONDS = 30.0
# Expressions inside one another, and steps taken, in working out one value.
MAX_DEPTH = 64
MAX_STEPS = 50_000
# Wrappers and loops between a tool's texts and its registration.
MAX_CALLERS = 8
# Calls inside one another that are followed from a handler, and the expressions walked for one handler.
MAX_CALL_DEPTH = 6
MAX_HANDLER_STEPS = 12_000
MAX_TEXT = 100_000
MAX_ITEMS = 10_000
# For each module.
MAX_TOOLS = 5_000
MAX_CHUNKS = 2_000
MAX_ROUTES = 2_000
# For each document of a page: its files and their bytes, and the imports between it and a chunk.
MAX_FILES = 1_000
MAX_TOTAL_BYTES = 48 << 20
MAX_IMPORT_DEPTH = 12


class PastLimit(Exception):
    """The work was given up. The message goes on from the module's URL."""


class Deadline:
    """Counts this thread's CPU time, so that a busy machine does not change what is read."""

    def __init__(self, seconds: float) -> None:
        self._end = time.thread_time() + seconds

    @property
    def left(self) -> float:
        return self._end - time.thread_time()

    @property
    def passed(self) -> bool:
        return self.left < 0

    def check(self) -> None:
        if self.passed:
            raise PastLimit("takes too long to read")
