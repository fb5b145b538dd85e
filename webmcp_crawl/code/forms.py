"""Declarative tools: `toolname` forms in markup, in JSX, and in what compilers make of either."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from tree_sitter import Node

from webmcp_crawl.code import objects
from webmcp_crawl.code.callers import Outcomes, each_way
from webmcp_crawl.code.evaluator import Evaluator
from webmcp_crawl.code.markup import Attribute, Tag, tags
from webmcp_crawl.code.module import Module, ScriptRange
from webmcp_crawl.code.names import NO_CALLS
from webmcp_crawl.code.program import View
from webmcp_crawl.code.schemas import Fields
from webmcp_crawl.code.syntax import FUNCTIONS, STRINGS, Syntax, arguments, parts, receiver
from webmcp_crawl.code.tools import Found, Place, site_of
from webmcp_crawl.code.values import (
    GAP,
    UNDEFINED,
    UNKNOWN,
    Choice,
    Expression,
    Lazy,
    Object,
    Unknown,
    as_text,
)
from webmcp_crawl.records.tool import Form, FormField, Tool

Attributes = Mapping[str, Lazy]
ANCHOR = re.compile(rb"tool[nN]ame")
_IN_MARKUP = re.compile(rb"toolname", re.IGNORECASE)
_PARAMETER = re.compile(rb"tool[pP]aram[dD]escription")
_DESCRIPTION = re.compile(rb"tool[dD]escription")
# What a server's or a framework's template fills in.
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|<[?%][^<>]*[?%]>|\$\{[^{}]*\}")
_COMPONENT_PLACEHOLDER = re.compile(r"\{+[^{}]*\}+")
_CONTROLS = ("input", "select", "textarea", "button")


def in_markup(view: View, module: Module) -> Iterator[Outcomes[Found | None]]:
    if module.kind not in ("html", "component") or not _IN_MARKUP.search(module.data):
        return
    component = module.kind == "component"

    def value(attribute: Attribute) -> Lazy:
        if attribute.bound:
            # In its parentheses or quotes the expression would be a string, so it is parsed without them.
            syntax = view.syntax(module, ScriptRange(attribute.start, attribute.end, "typescript"))
            inside = [part for statement in parts(syntax.root) for part in parts(statement)]
            return Expression(syntax, inside[0], NO_CALLS) if len(inside) == 1 else UNKNOWN
        if module.is_served:
            return attribute.text
        return _text((_COMPONENT_PLACEHOLDER if component else _PLACEHOLDER).sub(GAP, attribute.text))

    for form, controls in _forms(view, module.data, component):
        yield each_way(view, partial(_from_tags, form, controls, value, lambda at: (module.url, at)))


def in_script(view: View, syntax: Syntax) -> Iterator[Outcomes[Found | None]]:
    seen = set()
    for word in syntax.matches(ANCHOR):
        view.deadline.check()
        string = syntax.parent(word) if word.type == "string_fragment" else word
        if string is None or string.id in seen:
            continue
        seen.add(string.id)
        holder = objects.holder(syntax, word)
        if holder and syntax.key(string).lower() == "toolname":
            yield each_way(view, partial(_from_props, Expression(syntax, holder, NO_CALLS)))
        elif string.type in STRINGS and syntax.literal(string) == "toolname":
            yield each_way(view, partial(_from_list, Expression(syntax, string, NO_CALLS)))
        elif string.type in STRINGS and "toolname" in syntax.text(string):
            yield from _in_string(view, Expression(syntax, string, NO_CALLS))


def autosubmit_texts(value: object) -> dict[str, str]:
    """`toolautosubmit="false"` turns it on like any other value, so such a value is kept for the rules."""
    denies = isinstance(value, str) and value.strip().lower() in ("false", "0", "no", "off")
    return {"autosubmit": str(value)} if denies else {}


def _submits(tag: Tag) -> bool:
    return (tag.get("type").lower() or ("submit" if tag.name == "button" else "")) in ("submit", "image")


def _forms(view: View, data: bytes, component: bool) -> list[tuple[Tag, list[Tag]]]:
    found: list[tuple[Tag, list[Tag]]] = []
    closing = None
    for tag in tags(data, component=component):
        view.deadline.check()
        if "toolname" in tag.attributes and (tag.name == "form" or "tooldescription" in tag.attributes):
            found.append((tag, []))
            closing = f"/{tag.name}"
        elif tag.name == closing:
            closing = None
        elif closing and (tag.name in _CONTROLS or "toolparamdescription" in tag.attributes):
            found[-1][1].append(tag)
    return found


def _text(text: str) -> Lazy:
    return Unknown(text) if GAP in text else text


def _from_tags(
    form: Tag,
    controls: list[Tag],
    value: Callable[[Attribute], Lazy],
    place: Callable[[int], Place],
    evaluator: Evaluator,
) -> tuple[Found | None, Choice | None]:
    def attributes(tag: Tag) -> Attributes:
        wanted = ("name", "type", "autocomplete", "action", "method", "formaction", "formmethod")
        return {k: value(v) for k, v in tag.attributes.items() if k.startswith("tool") or k in wanted}

    button = next((attributes(tag) for tag in controls if _submits(tag)), {})
    inputs = [attributes(tag) for tag in controls if tag.name != "button"]
    found, choice = _read(evaluator, attributes(form), inputs, place(form.start), button)
    if found is None:
        return None, choice
    written = {
        "description": form.attributes.get("tooldescription"),
        "title": form.attributes.get("tooltitle"),
    }
    for tag in controls:
        path = f"inputSchema.properties.{tag.get('name')}.description"
        written[path] = tag.attributes.get("toolparamdescription")
    texts = {path: place(attribute.start) for path, attribute in written.items() if attribute}
    return replace(found, site=place(form.start), texts=texts | found.texts), choice


def _in_string(view: View, code: Expression) -> Iterator[Outcomes[Found | None]]:
    """Markup in a string: `innerHTML`, a Lit or Angular template, or what Svelte and Vue compile to."""
    syntax, string = code.syntax, code.node
    while (above := syntax.parent(code.node)) and above.type == "binary_expression":
        code = Expression(syntax, above, NO_CALLS)
    if ("markup", code.node.id) in view.uses:
        return
    view.uses["markup", code.node.id] = []
    markup = as_text(Evaluator(view).value(code))
    data = (markup.text if isinstance(markup, Unknown) else markup).encode(errors="replace")
    written = syntax.data[string.start_byte : code.node.end_byte]

    def place(at: int) -> Place:
        # Escapes and substitutions move the text, so it is looked for again in the code.
        found = written.find(data[at : at + 24])
        return syntax.url, syntax.offset + string.start_byte + max(found, 0)

    def value(attribute: Attribute) -> Lazy:
        if not attribute.bound:
            return _text(_PLACEHOLDER.sub(GAP, attribute.text))
        return attribute.text[1:-1] if re.fullmatch(r"'[^'\\]*'", attribute.text) else UNKNOWN

    for form, controls in _forms(view, data, component=False):
        if "tooldescription" in form.attributes:
            yield each_way(view, partial(_from_tags, form, controls, value, place))


def _props(evaluator: Evaluator, code: Lazy) -> Attributes:
    value = evaluator.value(code)
    return {key.lower(): item for key, item in value.entries.items()} if isinstance(value, Object) else {}


def _from_props(code: Expression, evaluator: Evaluator) -> tuple[Found | None, Choice | None]:
    syntax, props = code.syntax, _props(evaluator, code)
    element = (
        syntax.parent(code.node) if code.node.type == "jsx_opening_element" else syntax.call_given(code.node)
    )
    # `toolName` is a common name in chat and agent code, which has nothing to do with forms.
    spelt_as_attribute = "toolname" in objects.read(evaluator, code).entries
    if not (
        spelt_as_attribute or ("tooldescription" in props and (element or code.node.type in objects.TAGS))
    ):
        return None, None
    if not spelt_as_attribute and element and element.type != "jsx_element" and len(arguments(element)) < 2:
        return None, None
    holders = (objects.holder(syntax, key) for key in syntax.matches(_PARAMETER, element or code.node))
    controls = [_props(evaluator, code.to(holder)) for holder in holders if holder]
    found, choice = _read(evaluator, props, controls, code.place)
    if found and code.node.type in objects.TAGS and not evaluator.chosen:
        found = replace(found, site=code.place)
    return found, choice


def _from_list(code: Expression, evaluator: Evaluator) -> tuple[Found | None, Choice | None]:
    """Angular's `["toolname", "a", "tooldescription", "b"]`, or calls of `setAttribute("toolname", "a")`."""
    syntax = code.syntax
    user, _ = syntax.user(code.node)
    lists = [user]
    if call := syntax.call_given(code.node):
        scope = next((above for above in syntax.ancestors(call) if above.type in FUNCTIONS), syntax.root)
        others = (syntax.call_given(syntax.parent(w) or w) for w in syntax.matches(_DESCRIPTION, scope))
        alike = [other for other in others if other and _target(syntax, other) == _target(syntax, call)]
        if closest := min(alike, key=lambda other: abs(other.start_byte - call.end_byte), default=None):
            lists += filter(None, [closest.child_by_field_name("arguments")])
        elif syntax.callee(call) != "setAttribute":
            return None, None
    elif user.type != "array":
        return None, None
    attributes: dict[str, Lazy] = {"tooldescription": UNKNOWN} if call else {}
    for items in map(parts, lists):
        for key, item in pairwise(items):
            name = syntax.literal(key) or ""
            if name.startswith("tool") and not (syntax.literal(item) or "").startswith(
                ("toolde", "toolau", "toolti", "toolpa")
            ):
                attributes[name] = code.to(item)
    if "tooldescription" not in attributes or "toolname" not in attributes:
        return None, None
    return _read(evaluator, attributes, [], code.place)


def _target(syntax: Syntax, call: Node) -> tuple[str, str]:
    first = arguments(call)[0]
    owner = receiver(call) or (None if first.type in STRINGS else first)
    return syntax.callee(call), syntax.text(owner)


def _read(
    evaluator: Evaluator,
    form: Attributes,
    controls: Sequence[Attributes],
    site: Place,
    button: Attributes | None = None,
) -> tuple[Found | None, Choice | None]:
    """`button` is the default submit button: empty if there is none, and None if it was not looked for."""
    start = len(evaluator.trail)
    name = evaluator.value(form.get("toolname"))
    trail = evaluator.trail[start:]
    if isinstance(name, Unknown) and name.choice and name.choice.key not in evaluator.chosen:
        return None, name.choice
    # The browser makes the schema from the form's controls as they are when it is shown.
    fields = Fields(evaluator, ["name"] * isinstance(name, Unknown) + ["inputSchema"])
    description = fields.text(form.get("tooldescription", UNDEFINED), "description")
    if not (name and isinstance(name, str)) and not (isinstance(name, Unknown) and description):
        return None, None

    def plain(attributes: Attributes, key: str) -> str:
        value = evaluator.value(attributes.get(key))
        return value if isinstance(value, str) else ""

    named = {key: control for control in controls if (key := plain(control, "name"))}
    properties: dict[str, dict[str, str]] = {}
    for key, control in named.items():
        path = f"inputSchema.properties.{key}.description"
        text = fields.text(control.get("toolparamdescription", UNDEFINED), path)
        properties[key] = {"description": text} if text else {}
        fields.unresolved.append(f"inputSchema.properties.{key}")
    submits = evaluator.value(form.get("toolautosubmit", False))
    tool = Tool(
        name=name.text if isinstance(name, Unknown) else str(name),
        title=fields.text(form.get("tooltitle", UNDEFINED), "title"),
        description=description or "",
        input_schema={"type": "object", "properties": properties},
        annotations={"autosubmit": True} if submits is True or isinstance(submits, str) else {},
        annotation_texts=autosubmit_texts(submits),
        api="declarative",
        form=Form(
            action=plain(button or {}, "formaction") or plain(form, "action"),
            method=(plain(button or {}, "formmethod") or plain(form, "method")).lower() or "get",
            submitter_read=button is not None,
            fields=tuple(
                FormField(
                    name=key, type=plain(each, "type") or "text", autocomplete=plain(each, "autocomplete")
                )
                for key, each in named.items()
            ),
        ),
        unresolved=tuple(dict.fromkeys(fields.unresolved + ["annotations"] * isinstance(submits, Unknown))),
    )
    site = site_of(trail, trail[0]) if trail else site
    return Found(tool, site, fields.places, registered=True), None
