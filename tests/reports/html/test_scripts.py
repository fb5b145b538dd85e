import re

from webmcp_crawl.reports.html.document import asset
from webmcp_crawl.reports.html.report import _SCRIPTS


def test_each_script_imports_only_those_before_it():
    imports = {
        name: set(
            re.findall(r'from "\./(\w+)\.js"', asset("webmcp_crawl.reports.html", f"scripts/{name}.js"))
        )
        for name in _SCRIPTS
    }
    assert imports["explorer"]
    for place, name in enumerate(_SCRIPTS):
        assert imports[name] <= set(_SCRIPTS[:place]), name
