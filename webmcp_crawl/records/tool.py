"""A tool as a page offered it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from webmcp_crawl.records.handler import Handler
from webmcp_crawl.records.source import Source as Source

Api = Literal["imperative", "declarative"]
Provider = Literal["native", "polyfill", "legacy"]


@dataclass(frozen=True, slots=True, kw_only=True)
class FormField:
    """A control of a declarative tool. The schema alone shows a password as a plain string."""

    name: str
    type: str = "text"
    autocomplete: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Form:
    """The `<form>` behind a declarative tool."""

    # Where its default submit button really sends it, which `formaction` and `formmethod` can override.
    action: str = ""
    method: str = "get"
    # Whether that button was looked at. Earlier releases recorded the form's own attributes.
    submitter_read: bool = False
    fields: tuple[FormField, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Tool:
    """One distinct version of one tool."""

    name: str
    title: str | None = None
    description: str = ""
    input_schema: dict[str, Any] | None = None
    # The schema's text when it is not a usable object: malformed, not an object, or nested too deeply.
    input_schema_raw: str | None = None
    output_schema: dict[str, Any] | None = None
    output_schema_raw: str | None = None
    # The spec's names (`readOnlyHint`, ...), plus `autosubmit` for a form.
    annotations: dict[str, bool] = field(default_factory=dict)
    # The annotations that hold text and are no hint. A client may show them to a model all the same.
    annotation_texts: dict[str, str] = field(default_factory=dict)
    frame: str | None = None
    origin: str | None = None
    api: Api = "imperative"
    provider: Provider = "native"
    # The old API names that registered it, such as `navigator.modelContext.provideContext`.
    deprecated_api: str | None = None
    exposed_to: tuple[str, ...] | None = None
    # The innermost caller that is not a polyfill; for a form, its document.
    source: Source | None = None
    # The registering call's stack, innermost first.
    stack: tuple[Source, ...] = ()
    # With --source-root: the line of `source.file` on which each text is written, by a finding's `path`.
    field_lines: dict[str, int] = field(default_factory=dict)
    # The file of each of those texts that is written in another file.
    field_files: dict[str, str] = field(default_factory=dict)
    form: Form | None = None
    # What its `execute` does. None for a form, a saved listing or a record of an earlier release. It is no
    # part of what an agent is offered, so it never makes a new version.
    handler: Handler | None = None
    active: bool = True
    # The steps that the scan took before the page registered it, in words that a person can follow.
    reached_by: tuple[str, ...] = ()
    # It was read from code, and no browser saw it.
    from_code: bool = False
    # The fields whose value the code does not give, as paths such as `inputSchema.properties.id`.
    unresolved: tuple[str, ...] = ()
