"""Names and descriptions that are too long."""

from collections.abc import Iterator
from itertools import islice

from webmcp_crawl.records.finding import Category, Confidence, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.rule import Hit, rule
from webmcp_crawl.rules.traits.parameters import parameters, properties

_NAME, _DESCRIPTION, _PARAMETER_DESCRIPTION, _RESULT = 30, 500, 150, 1500
_MOST_FINDINGS = 50


@rule(
    category=Category.QUALITY,
    severities=(Severity.LOW,),
    fix="Shorten the text to what an agent needs in order to choose and call the tool.",
    cwe=(1284,),
    bad='name: "search_the_whole_product_catalog_by_keyword"',
    good='name: "search_products"',
)
def size_budget(tool: Tool) -> Iterator[Hit]:
    """A name, description or result is over its budget.

    The budgets are 30 characters for the name of a tool or parameter, 500 for a tool's description or an
    annotation, 150 for the description of a parameter or output field, and 1,500 for the result of a call.
    Long text crowds the agent's context, may be cut off, and is where instructions hide.
    """
    over = (entry for entry in _texts(tool) if len(entry[2]) > entry[3])
    for what, path, text, budget in islice(over, _MOST_FINDINGS):
        message = f"The {what} has {len(text):,} characters; the budget is {budget}."
        yield Hit(Severity.LOW, Confidence.HIGH, message, path, text if len(text) <= 80 else f"{text[:79]}…")


def oversized_result(result: str) -> Iterator[Hit]:
    if len(result) > _RESULT:
        message = f"The result is longer than its budget of {_RESULT:,} characters."
        yield Hit(Severity.LOW, Confidence.HIGH, message, fix="Return less at a time, and offer paging.")


def _texts(tool: Tool) -> Iterator[tuple[str, str, str, int]]:
    yield "name", "name", tool.name, _NAME
    yield "description", "description", tool.description, _DESCRIPTION
    for parameter in parameters(tool):
        yield "parameter's name", parameter.path, parameter.name, _NAME
        yield (
            "parameter's description",
            f"{parameter.path}.description",
            parameter.description,
            _PARAMETER_DESCRIPTION,
        )
    for field in properties(tool, "outputSchema"):
        path = f"{field.path}.description"
        yield "output field's description", path, field.description, _PARAMETER_DESCRIPTION
    for name, text in tool.annotation_texts.items():
        yield "annotation", f"annotations.{name[:100]}", text, _DESCRIPTION
