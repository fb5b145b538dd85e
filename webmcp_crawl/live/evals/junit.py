"""Results as JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from webmcp_crawl.live.evals.results import CaseResult
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

_ELEMENTS = {"failed": "failure", "error": "error", "skipped": "skipped"}
# All that XML forbids and `visible` lets through.
_NONCHARACTERS = re.compile("[\ufffe\uffff]")


def junit_xml(suite_name: str, results: Sequence[CaseResult]) -> bytes:
    counts = Counter(result.outcome for result in results)
    totals = {
        "tests": str(len(results)),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite_name = _text(suite_name)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=suite_name, skipped=str(counts["skipped"]))
    for result in results:
        case = ElementTree.SubElement(
            suite, "testcase", name=_text(result.name), classname=suite_name, time=f"{result.seconds:.3f}"
        )
        details = list(map(_text, result.details))
        if tag := _ELEMENTS.get(result.outcome):
            ElementTree.SubElement(case, tag, message=details[0]).text = "\n".join(details)
        score = f"{result.passes} of {len(result.attempts)} runs passed"
        ElementTree.SubElement(case, "system-out").text = "\n".join([score, *details])
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _text(text: str) -> str:
    return _NONCHARACTERS.sub("\ufffd", visible(mask(text)))
