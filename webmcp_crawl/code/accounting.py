"""Whether a script can do nothing with the API but register known tools, once each.

A visit ends early on this, so it lists what is harmless and takes all else for doubt.
"""

import re

from tree_sitter import Node

from webmcp_crawl.code import names
from webmcp_crawl.code.callers import Outcomes
from webmcp_crawl.code.program import View
from webmcp_crawl.code.scopes import Binding, lookup, references, written
from webmcp_crawl.code.syntax import FUNCTIONS, Syntax, arguments, field, parts, receiver
from webmcp_crawl.code.tools import Found

API_WORD = re.compile(rb"odelContext|egisterTool|rovideContext|learContext")
# With these, code reaches the API or a form without naming either.
_HIDING = (
    re.compile(rb"eval(?<![\w$]eval)\s*\("),
    re.compile(rb"""Function(?<![\w$]Function)\s*\((?!\s*["']return this["']\s*\))"""),
    re.compile(rb"""document\s*(?:\?\.)?\[(?!\s*["']\w+["']\s*\])"""),
    re.compile(rb"""navigator\s*(?:\?\.)?\[(?!\s*["']\w+["']\s*\])"""),
    re.compile(rb"""Reflect\.get\(\s*(?:document|navigator)"""),
    re.compile(rb"""set(?:Timeout|Interval)\(\s*["'`]"""),
    re.compile(rb"""\\(?:u00|u\{0*|x)(?:4[1-9a-fA-F]|[57][0-9aA]|6[1-9a-fA-F])"""),
)
_ONCE = frozenset(
    {
        *("setTimeout", "requestIdleCallback", "requestAnimationFrame", "queueMicrotask"),
        *("then", "catch", "finally", "forEach", "map"),
    }
)
_ONCE_EVENTS = frozenset({"load", "DOMContentLoaded"})
_LOOPS = frozenset({"for_statement", "while_statement", "do_statement"})
_TESTS = frozenset({"if_statement", "unary_expression", "expression_statement"})
_MAX_HOPS = 8


def hides_something(data: bytes) -> bool:
    return any(pattern.search(data) for pattern in _HIDING)


def is_plain(view: View, syntax: Syntax, calls: dict[Node, Outcomes[Found | None]]) -> bool:
    """`calls` are the script's registrations, with what each was found to register."""
    for call, outcomes in calls.items():
        if outcomes.cut or not outcomes.found or not _registers_once(view, syntax, call):
            return False
        if any(
            found is None or found.tool.unresolved or evaluator.cut for found, evaluator in outcomes.found
        ):
            return False
        for choice in outcomes.choices:
            function = choice.function
            if not (choice.exact or (function and _runs_once(view, function.syntax, function.node, 0))):
                return False
    return all(_is_harmless(view, syntax, word, calls) for word in syntax.matches(API_WORD)) and all(
        _is_left_alone(view, script, binding) for script, binding in view.shared.values()
    )


def _registers_once(view: View, syntax: Syntax, call: Node) -> bool:
    # A `signal` among the options removes the tool, and so does the handle that older versions return.
    options = [
        syntax.key(field(each, "key")) for given in arguments(call)[1:] for each in parts(given) or [given]
    ]
    if syntax.callee(call) != "registerTool" or any(key != "exposedTo" for key in options):
        return False
    user, _ = syntax.user(call)
    while user.type == "member_expression" and syntax.last_name(user) == "catch" and syntax.call_of(user):
        user, _ = syntax.user(syntax.call_of(user) or user)
    dropped = user.type in (
        "expression_statement",
        "sequence_expression",
        "arrow_function",
        "unary_expression",
    )
    return dropped and _reached_once(view, syntax, call, 0)


def _reached_once(view: View, syntax: Syntax, node: Node, hops: int) -> bool:
    for above in syntax.ancestors(node):
        if above.type in _LOOPS or above.type == "class_body":
            return False
        if above.type in FUNCTIONS:
            return _runs_once(view, syntax, above, hops + 1)
    return True


def _runs_once(view: View, syntax: Syntax, function: Node, hops: int) -> bool:
    """Whether the function runs at most once for each place that calls it, and all those places are known."""
    view.deadline.check()
    if hops > _MAX_HOPS or function.type == "method_definition":
        return False
    user, _ = syntax.user(function)
    name = field(user, "name") if user.type == "variable_declarator" else field(function, "name")
    if name is None:
        return _is_called_once(view, syntax, function, hops)
    binding = lookup(syntax, syntax.text(name), name)
    if binding is None or _is_visible_elsewhere(view, syntax, binding):
        return False
    uses = [*references(syntax, binding, view.deadline), *[function] * (binding.scope == function)]
    return all(_is_called_once(view, syntax, use, hops) for use in uses)


def _is_called_once(view: View, syntax: Syntax, use: Node, hops: int) -> bool:
    user, _ = syntax.user(use)
    call = syntax.call_of(use)
    if call is None and (given := syntax.call_given(use)):
        listens = syntax.callee(given) == "addEventListener"
        event = syntax.literal(arguments(given)[0]) if listens else None
        # Arguments that a timer or a promise passes to a named function are not followed.
        takes = (
            use.type == "identifier"
            and syntax.callee(given) not in names.ITERATING
            and len(arguments(given)) > 2
        )
        call = given if (syntax.callee(given) in _ONCE or event in _ONCE_EVENTS) and not takes else None
    elif call is None and user.type == "assignment_expression":
        call = user if syntax.last_name(field(user, "left")) == "onload" else None
    return call is not None and _reached_once(view, syntax, call, hops)


def _is_visible_elsewhere(view: View, syntax: Syntax, binding: Binding) -> bool:
    if binding.scope != syntax.root:
        return False
    if names.is_es_module(syntax):
        return any(above.type == "export_statement" for above in syntax.ancestors(binding.identifier))
    word, module = binding.name.encode(), view.module(syntax)
    if module.data.count(word) > syntax.data.count(word) and len(word) > 2:
        outside = module.data[: syntax.offset] + module.data[syntax.offset + len(syntax.data) :]
        if re.search(rb"(?<![\w$/-])" + re.escape(word) + rb"\s*[.(\[,)]", outside):
            return True
    using = re.compile(rb"(?<![\w$/-])" + re.escape(word) + rb"\s*[.(\[,);]")
    return any(other is not module and using.search(other.data) for other in view.ask("word", binding.name))


def _is_left_alone(view: View, syntax: Syntax, binding: Binding) -> bool:
    """Whether a variable that a tool's value came through is used for nothing else that could change it."""
    if (
        binding.value
        and binding.value.type in ("string", "template_string", "number")
        and binding.kind == "const"
    ):
        return True
    for use in references(syntax, binding, view.deadline):
        user, _ = syntax.user(use)
        read = syntax.last_name(user) in ("name", "length") and not written(syntax, user)
        if use.id not in view.visited and not read and user.type != "template_substitution":
            return False
    return not _is_visible_elsewhere(view, syntax, binding)


def _is_harmless(view: View, syntax: Syntax, word: Node, calls: dict[Node, Outcomes[Found | None]]) -> bool:
    view.deadline.check()
    above = syntax.parent(word)
    if word.type == "comment" or above is None:
        return True
    if word.type == "string_fragment":
        user, _ = syntax.user(above)
        return user.type == "binary_expression" and syntax.text(field(user, "operator")) == "in"
    if word.type == "identifier":
        # A variable of that name is judged by the value that it is given.
        return lookup(syntax, syntax.text(word), word) is not None and syntax.text(word) == "modelContext"
    if word.type != "property_identifier" or above.type != "member_expression":
        return False
    if syntax.text(word) == "modelContext":
        return _only_registers(view, syntax, above, 0)
    call = syntax.call_of(above)
    return (call in calls and receiver(call) is not None) if call else _is_tested(syntax, above)


def _only_registers(view: View, syntax: Syntax, context: Node, hops: int) -> bool:
    """Whether this `modelContext` is only tested for, named, or asked to register."""
    user, child = syntax.user(context)
    if user.type == "member_expression":
        return syntax.last_name(user) == "registerTool"
    if _is_tested(syntax, context):
        return True
    if hops < _MAX_HOPS and user.type == "binary_expression":
        return _only_registers(view, syntax, user, hops + 1)
    name = (
        field(user, "name") if user.type == "variable_declarator" and field(user, "value") == child else None
    )
    binding = lookup(syntax, syntax.text(name), name) if name and name.type == "identifier" else None
    if binding is None or hops >= _MAX_HOPS or _is_visible_elsewhere(view, syntax, binding):
        return False
    return all(
        _only_registers(view, syntax, use, hops + 1) for use in references(syntax, binding, view.deadline)
    )


def _is_tested(syntax: Syntax, node: Node) -> bool:
    user, child = syntax.user(node)
    while user.type == "binary_expression":
        operator = syntax.text(field(user, "operator"))
        if operator not in ("&&", "||", "??") or (operator == "&&" and field(user, "left") == child):
            return True
        user, child = syntax.user(user)
    return (user.type in _TESTS and not written(syntax, child)) or field(user, "condition") == child
