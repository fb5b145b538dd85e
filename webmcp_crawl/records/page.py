"""Everything observed at one URL."""

from dataclasses import dataclass
from typing import Literal

from webmcp_crawl.records.call import DrivenCall, Exploration
from webmcp_crawl.records.screening import SCREENED, Rendered
from webmcp_crawl.records.tool import Provider, Source, Tool
from webmcp_crawl.records.transport import Transport
from webmcp_crawl.records.version import FORMAT

Status = Literal["ok", "partial", "blocked", "skipped", "failed"]
EventType = Literal["registered", "removed", "changed", "rejected", "listed", "called", "acted", "held"]
OriginTrial = Literal["valid", "expired", "missing"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Frame:
    """One document. A frame that navigates gives one record for each document that it showed."""

    id: str
    parent: str | None = None
    url: str
    # "null" for an opaque origin, such as a sandboxed frame's.
    origin: str
    inspected: bool = True
    reason: str | None = None
    # Still shown when the inspection ended.
    active: bool = True
    # The attributes of the element that embeds it; None where the attribute is absent.
    allow: str | None = None
    sandbox: str | None = None
    # The document's Permissions-Policy header.
    permissions_policy: str | None = None
    # The browser's word on each; None where the document left before it could be asked.
    tools_allowed: bool | None = None
    secure_context: bool | None = None
    origin_isolated: bool | None = None
    # The page's own code read `modelContext`, whether or not the browser let it register.
    uses_api: bool = False
    # Scripts that installed a `modelContext` of their own.
    polyfills: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Listed:
    """A tool that a `getTools` call returned."""

    name: str
    origin: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One step of a page's timeline.

    `changed` stands in place of `registered` when the frame had another version of that name before.
    """

    ms: int
    type: EventType
    frame: str
    tool: str | None = None
    # The index in `Page.tools` of the version concerned, and for `changed` of the one it replaces.
    version: int | None = None
    previous: int | None = None
    # The script that did it, where known: for `removed`, the one that aborted or unregistered.
    source: Source | None = None
    provider: Provider | None = None
    # `rejected`, and a `listed` that failed: "ErrorName: message".
    error: str | None = None
    # `rejected`: what the page tried to register. `acted`: the step. `held`: the write's method and URL.
    description: str | None = None
    exposed_to: tuple[str, ...] | None = None
    # `listed`: what was asked for, and what came back.
    from_origins: tuple[str, ...] | None = None
    returned: tuple[Listed, ...] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reach:
    """A document of `to_origin` in this page can list a tool of `from_origin`.

    A `to_origin` of "*" is any site, by framing the page: see `Page.transports`.
    """

    tool: str
    from_origin: str
    to_origin: str
    # The receiver's `getTools` really returned it.
    delivered: bool = False
    # The receiver named `from_origin` in `fromOrigins`.
    requested: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class FormIssue:
    """A fault that the browser's own audit found in a form, such as `FormModelContextMissingToolName`."""

    kind: str
    frame: str | None = None
    tool: str | None = None
    field: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class FailedScript:
    """A script that the page asked for and could not run."""

    url: str
    # The HTTP status of the answer, if one came.
    status: int | None = None
    # What was wrong where the status does not say: the browser's error, or that the answer was HTML.
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """One URL, whatever happened to it. Only `ok` with no tools means that it has none."""

    format: int = FORMAT
    # A `listing` is a set of tools that `lint` read from a file: no browser saw it, and it has no frames.
    kind: Literal["page", "listing"] = "page"
    url: str
    final_url: str | None = None
    http_status: int | None = None
    status: Status
    reason: str | None = None
    # `reason` as a short code to group by, such as `timeout`, `dns` or `robots`.
    cause: str | None = None
    # When the visit began, in UTC, ISO 8601.
    visited_at: str | None = None
    duration_ms: int | None = None
    # For a page reached by links: the listed URL that led to it, and in how many steps.
    seed: str | None = None
    depth: int = 0
    # The links taken on from this page, so that a resumed crawl follows the same ones.
    links: tuple[str, ...] = ()
    # With --screen: why the page was opened.
    rendered: Rendered | None = None
    origin_trial: OriginTrial | None = None
    frames: tuple[Frame, ...] = ()
    # The URLs of frames that failed to load, and so had nothing to inspect.
    unloaded_frames: tuple[str, ...] = ()
    failed_scripts: tuple[FailedScript, ...] = ()
    tools: tuple[Tool, ...] = ()
    # Whether the next two fields were looked for. Records of the first release lack them.
    code_searched: bool = False
    # The tools that the page's code defines and that this visit did not register.
    unreached: tuple[Tool, ...] = ()
    # Each script that could not be read, with the reason. It may define more tools.
    unread_code: tuple[str, ...] = ()
    # The app's routes that were not visited, because they look like logging out, deleting or paying.
    routes_left_out: tuple[str, ...] = ()
    calls: tuple[DrivenCall, ...] = ()
    exploration: Exploration | None = None
    events: tuple[Event, ...] = ()
    reach: tuple[Reach, ...] = ()
    # The documents that also serve their tools over `postMessage`.
    transports: tuple[Transport, ...] = ()
    form_issues: tuple[FormIssue, ...] = ()
    # Each way in which the in-page collector and the browser disagreed.
    tampering: tuple[str, ...] = ()

    @property
    def inspected(self) -> bool:
        """Whether the absence of a tool or finding here means anything."""
        return self.status == "ok"

    @property
    def screened(self) -> bool:
        """Whether it was left unopened, for want of a sign of WebMCP."""
        return self.cause == SCREENED

    @property
    def defined(self) -> tuple[Tool, ...]:
        """The tools that were seen, and then those that were not."""
        return self.tools + self.unreached

    def frame(self, frame_id: str | None) -> Frame | None:
        return next((frame for frame in self.frames if frame.id == frame_id), None)
