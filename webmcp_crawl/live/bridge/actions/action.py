"""What one of the bridge's own tools is: a function, whose signature and docstring describe it."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from webmcp_crawl.live.bridge.consent import Consent, Refusal
from webmcp_crawl.live.bridge.guarded_tab import GuardedTab
from webmcp_crawl.live.bridge.tabs import Tabs

TabNumber = Annotated[
    int | None,
    BeforeValidator(lambda value: value.removeprefix("tab-") if isinstance(value, str) else value),
    Field(description="The tab's number. Not needed while only one is open."),
]
Element = Annotated[str, Field(description="A ref from `snapshot`, such as e7, or a CSS selector.")]


@dataclass(slots=True)
class Turn:
    """One attempt at one action."""

    tabs: Tabs
    consent: Consent
    # Writes the audit log's entry. An action that needs a permission calls it before it acts.
    begin: Callable[["Turn"], None]
    # The tab whose content the answer holds, if any.
    tab: GuardedTab | None = None

    def enter(self, number: int | None) -> GuardedTab:
        self.tab = self.tabs.inside(number)
        return self.tab

    def commit(self) -> None:
        self.begin(self)


@dataclass(frozen=True, slots=True)
class ActionResult:
    # Our own words. Whatever a page can influence goes in `quoted`, which is screened and enclosed.
    said: str = ""
    quoted: str | None = None
    png: bytes | None = None
    failed: bool = False
    from_tool: bool = False


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    description: str
    reads_only: bool
    # Arguments that may be a password, and so stay out of the audit log.
    private: tuple[str, ...]
    parameters: type[BaseModel]
    function: Callable[..., Awaitable[ActionResult]]

    async def run(self, turn: Turn, arguments: dict[str, Any]) -> ActionResult:
        try:
            checked = self.parameters.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise Refusal(f"Bad arguments. {'; '.join(problems)[:1000]}.") from None
        return await self.function(turn, **dict(checked))


def action(
    *, reads_only: bool = False, private: tuple[str, ...] = ()
) -> Callable[[Callable[..., Awaitable[ActionResult]]], Action]:
    def define(function: Callable[..., Awaitable[ActionResult]]) -> Action:
        _, *parameters = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        model = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)
        description = " ".join((function.__doc__ or "").split())
        return Action(function.__name__, description, reads_only, private, model, function)

    return define
