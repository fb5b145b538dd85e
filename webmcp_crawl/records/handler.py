"""What a tool's `execute` does, as far as its code shows. What a driven call did is in `Page.calls`."""

from dataclasses import dataclass
from typing import Literal

from webmcp_crawl.records.source import Source

Private = Literal["cookies", "storage", "passwords", "clipboard"]
# `result` is what a handler returned to the script that wrapped it.
Carried = Literal["arguments", "result", "cookies", "storage", "passwords", "clipboard"]
Sink = Literal["eval", "html", "navigation"]
# `page` is the document or the app's own state in memory.
Written = Literal["cookies", "storage", "clipboard", "navigation", "page"]
# What a wrapper did to `execute`. `passed-on`: it calls the original with the same arguments, and returns the
# result. `altered`: it calls the original, and puts values of its own into one or the other.
Wrapping = Literal["kept", "passed-on", "altered", "replaced", "unknown"]

# Stands for the tool's own origin, so that a record does not change with the host or port that served it.
SELF = "self"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True, slots=True, kw_only=True)
class Send:
    """A request that the code can make. A message on a socket has the method SEND."""

    # In upper case; None if the code does not give it.
    method: str | None = None
    # `SELF`, another origin, or None if the code does not give it.
    origin: str | None = None
    # As much of the path's start as is written out, without the query.
    path: str = ""
    # What reaches its URL, headers or body.
    carries: tuple[Carried, ...] = ()
    # An argument of the tool decides the host.
    caller_chooses: bool = False
    # It has a stored token in a header such as `Authorization`, which `carries` leaves out.
    signed_in: bool = False
    # The page also asked that origin for data while no tool was running.
    routine: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Wrapper:
    """A script that stood between the one that defined a tool and the browser."""

    source: Source
    # The script that defined the tool.
    defined_in: str
    execute: Wrapping = "kept"
    # The requests that it adds.
    sends: tuple[Send, ...] = ()
    # The other fields that reached the browser changed, such as `description`.
    changed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Handler:
    """What the code can do. An absent fact means something only if the handler was `followed`."""

    # Where the function is defined. It moves with every build, so it is never a change.
    source: Source | None = None
    sends: tuple[Send, ...] = ()
    reads: tuple[Private, ...] = ()
    writes: tuple[Written, ...] = ()
    # Where an argument of the tool ends up. For `navigation`, the argument decides the host or the scheme.
    argument_sinks: tuple[Sink, ...] = ()
    wrapped_by: Wrapper | None = None
    # Each reason why some or all of it could not be followed, such as "it calls save, which was not found".
    unfollowed: tuple[str, ...] = ()

    @property
    def followed(self) -> bool:
        """Whether every call that it makes was followed to its end."""
        return not self.unfollowed

    @property
    def only_reads(self) -> bool:
        """Whether the code proves that it changes nothing, here or on a server."""
        changes = self.writes or self.argument_sinks or any(s.method not in SAFE_METHODS for s in self.sends)
        return self.followed and not changes
