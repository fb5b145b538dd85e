"""Which files of a folder count as its source code."""

import pytest

from webmcp_crawl.listings.source_files import UnreadPath, source_files


@pytest.fixture
def tree(tmp_path):
    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return tmp_path

    return write


def listed(top):
    return {path.relative_to(top).as_posix() for path in source_files(top)}


def test_dependencies_build_output_tests_and_runs_are_left_out(tree):
    kept = {
        "a.ts",
        "src/build/b.tsx",
        "app/coverage/page.jsx",
        ".vitepress/c.vue",
        "latest/d.HTML",
        "contest.js",
    }
    top = tree(
        *kept,
        *("node_modules/x/a.js", "web/dist/a.js", "build/a.js", ".next/a.js", "lib.min.js", "types.d.ts"),
        *("tests/a.ts", "src/__tests__/a.ts", "src/a.test.ts", "src/build/a.spec.tsx", "notes.md"),
        *("src/build/node_modules/a.js", "scan/pages.jsonl", "scan/report.html"),
    )
    assert listed(top) == kept


def test_ignore_files_apply_as_in_git(tree):
    top = tree(
        ".git/info/exclude",
        *(f"web/{n}.js" for n in ("a", "a.gen", "b.gen", "mine", "top", "tmp/c", "x/top")),
    )
    (top / ".git/info/exclude").write_text("mine.js\n")
    (top / ".gitignore").write_bytes("*.gen.js\r\ntmp/\r\n".encode("utf-8-sig"))
    (top / "web/.gitignore").write_text("!b.gen.js\n/top.js\n")
    assert listed(top / "web") == {"a.js", "b.gen.js", "x/top.js"}
    assert listed(top / "web/tmp") == {"c.js"}


def test_a_link_out_of_the_folder_is_named_and_not_followed(tree):
    top = tree("site/a.js", "elsewhere/b.js") / "site"
    (top / "loop").symlink_to(top)
    (top / "shared").symlink_to(top.parent / "elsewhere")
    assert list(source_files(top)) == [
        top / "a.js",
        UnreadPath(top / "shared", "it is a link that leaves the folder"),
    ]
