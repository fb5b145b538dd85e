"""Which declaration a name refers to, and where else it is used."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from webmcp_crawl.code.limits import MAX_DEPTH, Deadline
from webmcp_crawl.code.syntax import FUNCTIONS, Syntax, field, parts

_BLOCKS = frozenset({"program", "statement_block", "switch_body", "for_statement"})
_SCOPES = _BLOCKS | FUNCTIONS | {"for_in_statement", "catch_clause"}
_DECLARATIONS = frozenset(
    {
        *("function_declaration", "generator_function_declaration", "enum_declaration"),
        *("class_declaration", "abstract_class_declaration"),
    }
)
# The statements inside which a `var` may stand and still belong to the function around them.
_NESTING = frozenset(
    {
        *("statement_block", "if_statement", "else_clause", "for_statement", "for_in_statement"),
        *("while_statement", "do_statement", "try_statement", "catch_clause", "finally_clause"),
        *("switch_statement", "switch_body", "switch_case", "switch_default", "labeled_statement"),
    }
)
NAMES = frozenset({"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"})


@dataclass(frozen=True, slots=True)
class Step:
    """One level of destructuring: take `key`, and use `default` if that is undefined."""

    # None takes the whole value.
    key: str | int | None
    default: Node | None = None
    # For `...rest`: the keys that it leaves out. In a list, `key` is then where it starts.
    without: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Binding:
    name: str
    # A loop's variable counts as a parameter of the loop.
    kind: Literal["const", "variable", "parameter", "import"]
    identifier: Node
    scope: Node
    # The initial value, or the declaration itself; for an import, the module's name.
    value: Node | None = None
    path: tuple[Step, ...] = ()


def lookup(syntax: Syntax, name: str, at: Node) -> Binding | None:
    for scope in syntax.ancestors(at):
        if scope.type in _SCOPES and (binding := declared(syntax, scope).get(name)):
            return binding
    return None


def declared(syntax: Syntax, scope: Node) -> dict[str, Binding]:
    found: dict[str, Binding] | None = syntax.notes.get(("scope", scope.id))
    if found is None:
        found = {}
        for binding in _bindings(syntax, scope):
            found.setdefault(binding.name, binding)
        syntax.notes["scope", scope.id] = found
    return found


def references(syntax: Syntax, binding: Binding, deadline: Deadline) -> list[Node]:
    """Every use of the name but its declaration."""
    found: list[Node] | None = syntax.notes.get(("references", binding.identifier.id))
    if found is None:
        found = []
        for node in syntax.words(binding.name, binding.scope):
            deadline.check()
            if node.type in NAMES and node != binding.identifier:
                meant = lookup(syntax, binding.name, node)
                if meant and meant.identifier == binding.identifier:
                    found.append(node)
        syntax.notes["references", binding.identifier.id] = found
    return found


def written(syntax: Syntax, target: Node) -> Node | None:
    """If `target` is assigned to: the value where it is plainly given, or else the code that changes it."""
    user, child = syntax.user(target)
    if user.type in ("assignment_expression", "variable_declarator"):
        value = field(user, "right") or field(user, "value")
        return None if value == child else value
    if user.type in ("augmented_assignment_expression", "for_in_statement", "assignment_pattern"):
        return user if field(user, "left") == child else None
    deleted = user.type == "unary_expression" and syntax.text(field(user, "operator")) == "delete"
    changes = ("update_expression", "array_pattern", "object_pattern", "pair_pattern", "rest_pattern")
    return user if deleted or user.type in changes else None


def _bindings(syntax: Syntax, scope: Node) -> Iterator[Binding]:
    if scope.type in _BLOCKS:
        yield from _block(syntax, scope)
        return
    patterns: list[tuple[Node | None, tuple[Step, ...]]] = []
    if scope.type == "for_in_statement":
        patterns = [(field(scope, "left"), (Step(0),))] if field(scope, "kind") else []
    elif single := field(scope, "parameter"):
        patterns = [(single, (Step(0),))]
    elif listed := field(scope, "parameters"):
        patterns = [(listed, ())]
    for pattern, start in patterns:
        for name, path in in_pattern(syntax, pattern, start):
            yield Binding(syntax.text(name), "parameter", name, scope, path=path)
    if scope.type == "function_expression" and (own := field(scope, "name")):
        yield Binding(syntax.text(own), "const", own, scope, scope)


def _block(syntax: Syntax, scope: Node) -> Iterator[Binding]:
    above = syntax.parent(scope)
    holds_vars = above is None or above.type in FUNCTIONS
    pending = [(node, True) for node in reversed(scope.named_children)]
    while pending:
        node, direct = pending.pop()
        kind = node.type
        if (kind == "lexical_declaration" and direct) or (kind == "variable_declaration" and holds_vars):
            constant = syntax.data.startswith(b"const", node.start_byte)
            for declarator in node.named_children:
                value = field(declarator, "value")
                for name, path in in_pattern(syntax, field(declarator, "name"), ()):
                    yield Binding(
                        syntax.text(name), "const" if constant else "variable", name, scope, value, path
                    )
        elif kind in _DECLARATIONS and direct and (own := field(node, "name")):
            yield Binding(syntax.text(own), "const", own, scope, node)
        elif kind == "import_statement":
            yield from _imports(syntax, node, scope)
        elif kind in ("export_statement", "ERROR") or (direct and kind in ("switch_case", "switch_default")):
            pending += [(child, direct) for child in reversed(node.named_children)]
        elif kind in _NESTING and holds_vars:
            pending += [(child, False) for child in reversed(node.named_children)]


def _imports(syntax: Syntax, statement: Node, scope: Node) -> Iterator[Binding]:
    names: list[tuple[Node | None, tuple[Step, ...]]] = []
    for part in (
        part for clause in parts(statement) if clause.type == "import_clause" for part in parts(clause)
    ):
        if part.type == "identifier":
            names.append((part, (Step("default"),)))
        elif part.type == "namespace_import":
            names += [(name, ()) for name in parts(part)]
        else:
            for each in parts(part):
                exported = field(each, "name")
                names.append((field(each, "alias") or exported, (Step(syntax.key(exported)),)))
    for name, path in names:
        if name:
            yield Binding(syntax.text(name), "import", name, scope, field(statement, "source"), path)


def in_pattern(
    syntax: Syntax, pattern: Node | None, path: tuple[Step, ...]
) -> Iterator[tuple[Node, tuple[Step, ...]]]:
    """The names that a pattern declares, each with the way to its value."""
    if pattern is None or len(path) > MAX_DEPTH:
        return
    kind = pattern.type
    if kind in NAMES:
        yield pattern, path
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        yield from in_pattern(syntax, field(pattern, "left"), (*path, Step(None, field(pattern, "right"))))
    elif kind in ("required_parameter", "optional_parameter"):
        yield from in_pattern(syntax, field(pattern, "pattern"), (*path, Step(None, field(pattern, "value"))))
    elif kind == "rest_pattern":
        yield from in_pattern(syntax, next(iter(parts(pattern)), None), path)
    elif kind in ("array_pattern", "formal_parameters"):
        index = 0
        for child in pattern.children:
            index += child.type == ","
            rest = syntax.data.startswith(b"...", child.start_byte)
            yield from in_pattern(syntax, child, (*path, Step(index, without=() if rest else None)))
    elif kind == "object_pattern":
        keys: list[str] = []
        for child in parts(pattern):
            if child.type == "rest_pattern":
                yield from in_pattern(syntax, child, (*path, Step(None, without=tuple(keys))))
            else:
                keys.append(syntax.key(field(child, "key") or field(child, "left") or child))
                yield from in_pattern(syntax, field(child, "value") or child, (*path, Step(keys[-1])))
