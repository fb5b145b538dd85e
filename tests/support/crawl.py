"""One scan whose records many tests read."""

from tests.support.command import lines, scan


class Scanned:
    def __init__(self, folder, urls, *flags, **options):
        self.folder = folder
        self.result = scan(*urls, "--out", folder, *flags, timeout=400, **options)
        assert (folder / "pages.jsonl").exists(), self.result.stderr
        self.records = lines(folder / "pages.jsonl")
        self.findings = lines(folder / "findings.jsonl")

    def page(self, ending):
        """The one record whose URL ends so."""
        [page] = [page for page in self.records if page["url"].endswith(ending)]
        return page

    def ok(self, ending):
        page = self.page(ending)
        assert (page["status"], page["reason"]) == ("ok", None)
        return page

    def rules(self, ending):
        return {finding["rule"] for finding in self.findings if finding["page"].endswith(ending)}


def tools(page):
    """A page's tools by name; each name must have one version."""
    by_name = {tool["name"]: tool for tool in page["tools"]}
    assert len(by_name) == len(page["tools"]), [tool["name"] for tool in page["tools"]]
    return by_name


def registers(name, description="Shows a thing."):
    """A script that registers one tool."""
    tool = f"{{name: '{name}', description: '{description}', execute() {{}}}}"
    return f"<script>document.modelContext.registerTool({tool})</script>"
