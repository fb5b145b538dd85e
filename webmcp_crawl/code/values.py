"""What an expression is known to be without running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from tree_sitter import Node

from webmcp_crawl.code.syntax import Syntax

# Stands for each part of a text that could not be worked out.
GAP = "…"


@dataclass(slots=True, eq=False)
class Expression:
    """Code that is evaluated only when its value is asked for."""

    syntax: Syntax
    node: Node
    # The arguments of the calls that led here, by the id of each function's node.
    calls: Mapping[int, Sequence["Lazy"]]

    def to(self, node: Node | None) -> "Lazy":
        return Expression(self.syntax, node, self.calls) if node else UNKNOWN

    @property
    def place(self) -> tuple[str, int]:
        """The module's URL, and the byte in it."""
        return self.syntax.url, self.syntax.offset + self.node.start_byte


@dataclass(slots=True, eq=False)
class Choice:
    """What a value depends on: the caller of a function, the turn of a loop or the branch of a condition."""

    key: int
    options: Sequence[Sequence["Lazy"]] = ()
    # For a function, whose callers are looked for only if the choice is made.
    function: Expression | None = None
    # The options are all that there are, and the code takes each of them.
    exact: bool = False


@dataclass(slots=True, eq=False)
class Unknown:
    # For a string: the parts that are known, with GAP for the others.
    text: str = GAP
    choice: Choice | None = None


@dataclass(slots=True, eq=False)
class Object:
    entries: dict[str, "Lazy"] = field(default_factory=dict)
    # Set if there may be other entries: what kept them from being known.
    rest: Unknown | None = None


@dataclass(slots=True, eq=False)
class Array:
    items: list["Lazy"] = field(default_factory=list)
    rest: Unknown | None = None


@dataclass(slots=True, eq=False)
class Function:
    """A function or a class."""

    code: Expression


@dataclass(slots=True, eq=False)
class Namespace:
    """The exports of a module."""

    syntax: Syntax


class Undefined:
    pass


UNKNOWN = Unknown()
UNDEFINED = Undefined()
Value: TypeAlias = (
    str | int | float | bool | Undefined | Unknown | Object | Array | Function | Namespace | None
)
Lazy: TypeAlias = Value | Expression


def unknown(*causes: Value) -> Unknown:
    """An unknown value that may become known with the first of `causes` that may."""
    choice = next((cause.choice for cause in causes if isinstance(cause, Unknown) and cause.choice), None)
    return Unknown(choice=choice) if choice else UNKNOWN


def truth(value: Value) -> bool | None:
    if isinstance(value, Unknown):
        return True if value.text.strip(GAP) else None
    return value is not UNDEFINED and bool(value)


def as_text(value: Value) -> str | Unknown:
    """What JavaScript's `String` gives. `undefined` is more likely a value that was missed than one meant."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    return value if isinstance(value, Unknown) else UNKNOWN
