import bz2
import gzip
import hashlib
import io
import json
import lzma
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.lists import Targets

A, B, C = "https://a.example/", "https://xn--bcher-kva.example/", "https://c.example/"
TABLE = 'Name,Website,Note\n"A, Inc.",a.example,"two\nlines"\nBücher,Bücher.example,\n'


@pytest.fixture
def targets(tmp_path):
    def of(content, column=None, urls=()):
        file = tmp_path / "list"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return Targets(urls, str(file), column)

    return of


@pytest.fixture
def read(targets):
    def urls_of(content, column=None):
        stream = targets(content, column)
        stream.check()
        return [target.url for target in stream]

    return urls_of


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAME_LIST = {
    "plain": "# ours, all\n\na.example  # the shop\n// more\nBücher.example\nA.EXAMPLE\nhttps://a.example\n",
    "bullets in a fence": "```\n- a.example\n2. bücher.example\n```\n",
    "one line": "a.example, bücher.example",
    "one column": "Our sites\n\nSite URL\na.example\nbücher.example\n",
    "plain, re-saved with empty columns": "a.example,,\n,,\nbücher.example,,\n",
    "plain, with a stray comma": "a.example,\nbücher.example\nbücher.example\n",
    "plain, with a note after a tab": "a.example\tours\nbücher.example\n",
    "plain, quoted": '"a.example"\n"bücher.example"\n',
    "tranco": "1,a.example\n2,bücher.example\n",
    "tranco with a spreadsheet error": "#N/A,a.example\n2,bücher.example\n",
    "ranks written with #": "#1,a.example\n#2,bücher.example\n",
    "ranks and spaces": "  1  a.example\n 20  bücher.example\n",
    "crux": "origin,rank\nhttps://a.example,1000\nhttps://xn--bcher-kva.example,5000\n",
    "majestic": "GlobalRank,TldRank,Domain,TLD,IDN_Domain\n1,1,a.example,example,a.example\n"
    "2,2,xn--bcher-kva.example,example,bücher.example\n",
    "urls before a number, no header": "https://a.example/,1\nhttps://bücher.example/,2\n",
    "semicolons and decimal commas": "Preis;Adresse\n1,5;a.example\n2,25;bücher.example\n",
    "tabs": "name\tdomain\nA, B and C\ta.example\nD, E\tbücher.example\n",
    "markdown": "| # | site |\n|---|---|\n| 1 | a.example |\n| 2 | bücher.example |\n",
    "declared separator": "sep=~\nn~url\n1~a.example\n2~bücher.example\n",
    "title and empty rows": "Sites, as of May;;\n;;\nid;url;owner\n1;a.example;x\n;;\n2;bücher.example;y\n",
    "header of # ": "#,Domain\n1,a.example\n2,bücher.example\n",
    "unknown header": "Nro,Verkkosivu\n1,a.example\n2,bücher.example\n",
    "joined files": "\ufeffn,url\n1,a.example\n\ufeffn,url\n2,bücher.example\n",
    "emails beside": "who,where\nann@x.example,a.example\nbo@y.example,bücher.example\n",
    "url beside its domain": "domain,url\na.example,https://a.example/\nbücher.example,https://bücher.example\n",
    "a stray quote": 'name,url\n"Shop,a.example\n"B",bücher.example\n',
    "crlf": TABLE.replace("\n", "\r\n"),
    "cr": TABLE.replace("\n", "\r"),
    "bom": TABLE.encode("utf-8-sig"),
    "utf-16": TABLE.encode("utf-16"),
    "utf-16 unmarked": TABLE.encode("utf-16-be"),
    "utf-32": TABLE.encode("utf-32"),
    "windows-1252": TABLE.encode("cp1252") + b"\x1a",
    "windows-1252, late": ("a.example\n" * 9000 + "bücher.example").encode("cp1252"),
    "gzip": gzip.compress(TABLE.encode("utf-16")),
    "bzip2": bz2.compress(TABLE.encode()),
    "xz": lzma.compress(TABLE.encode()),
    "zip": zipped({"__MACOSX/._top.csv": b"\0\5", "README.txt": "Hello", "lists/top.csv": TABLE}),
    "json": '["a.example", "", "bücher.example",]',
    "json with comments": '```json\n// ours\n[\n"a.example", // one\n"bücher.example"]\n```',
    "json objects": '[{"id": 1, "siteUrl": "a.example"}, {"siteUrl": "bücher.example", "tags": []}]',
    "json with one unknown key": '[{"a.name": "a.example"}, {"a.name": "bücher.example"}]',
    "json rows": '[[1, "a.example"], [2, "bücher.example"]]',
    "json mixed": '["a.example", {"name": "B", "url": "bücher.example"}]',
    "json wrapped": '{"tags": ["x"], "sites": ["a.example", "bücher.example"]}',
    "json lines": '{"site": {"host": "a.example"}}\n{"site": {"host": "bücher.example"}}\n',
    "xlsx": workbook(
        Notes=[["Read me"]],
        Sites=[["Our sites"], [], [None, "Rank", "URL"], [None, 1, "a.example"], [None, 2, "bücher.example"]],
    ),
    "xlsx links, zipped": zipped(
        {"a.xlsx": workbook(S=[['=HYPERLINK("a.example","A")'], ["bücher.example"]])}
    ),
}


@pytest.mark.parametrize("form", SAME_LIST)
def test_every_way_to_save_a_list_gives_the_same_urls_without_complaint(form, read, capsys):
    assert read(SAME_LIST[form]) == [A, B]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["gbk", "cp932", "cp949"])
def test_names_in_another_code_page_do_not_hide_the_urls(encoding, read, capsys):
    assert read("name,url\n日本,a.example\n毛,c.example\n".encode(encoding)) == [A, C]
    assert capsys.readouterr().err == ""


def test_a_row_in_another_encoding_is_named_and_not_misread(read, capsys):
    assert read("bücher.example\n".encode("cp1252") + "café.example\na.example\n".encode()) == [B, A]
    assert "line 2: skipped" in capsys.readouterr().err


def test_listed_hash_routes_of_any_shape_stay_apart(read):
    routes = [A + route for route in ("", "#loans", "#Page:name=loans", "#/loans", "#!loans", "#?tab=2")]
    assert read("\n".join([*routes, f"{A}#", f"{A}#top", f"{A}#loans:~:text=due"])) == routes


def test_a_separator_inside_a_url_is_part_of_it(read):
    urls = ["https://a.example/x,y", "https://a.example/z;id=1", "https://a.example/?a=1|2", C]
    assert read("\n".join(urls)) == urls
    assert read("url\n" + "\n".join(urls[:2])) == urls[:2]


def test_a_comma_in_every_url_is_pointed_out_and_can_be_overruled(read, capsys):
    content = "https://a.example/x,1\nhttps://c.example/y,2\n"
    assert read(content) == [f"{A}x,1", f"{C}y,2"]
    assert "--column 1" in capsys.readouterr().err
    assert read(content, "1") == [f"{A}x", f"{C}y"]


@pytest.mark.parametrize(
    ("content", "line", "quote"),
    [
        ("not a url\na.example\nc.example\n", 1, "not a url"),
        ("a.example\n\nftp://b.example\nc.example\n", 3, "ftp://b.example"),
        ("a.example\nb.example d.example\nc.example\n", 2, "b.example d.example"),
        ("1,not a url\n2,a.example\n3,c.example\n", 1, "not a url"),
        ('n,url\n"x\ny",a.example\nShop,\nz,c.example\n', 4, "Shop"),
        ("n,url\n1,a.example\n2,https://b.example/x,y\n3,c.example\n", 3, "b.example/x, y"),
        ("Source,https://lists.example\nrank,domain\n1,a.example\n2,c.example\n", 1, "lists.example"),
        ('["a.example",\nnull,\n"c.example"]', 2, "null"),
        ('[{"url": "a.example"},\n\n{"other": 1},{"url": "c.example"}]', 3, "1"),
        (workbook(S=[["url"], ["a.example"], [], [12], ["c.example"]]), 4, "12"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_named_once_with_its_line_and_the_rest_go_on(content, line, quote, targets, capsys):
    stream = targets(content)
    stream.check()
    assert (stream.count(), stream.bad_rows, capsys.readouterr().err) == (2, 0, "")
    for _ in range(2):
        assert [target.url for target in stream] == [A, C]
    (complaint,) = capsys.readouterr().err.splitlines()
    assert f"line {line}:" in complaint
    assert quote in complaint
    assert stream.bad_rows == 1


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("1,a.example\n#2,b.example\n3,c.example\n", "line 2 begins with #"),
        ("name,url\nAmazon.com,a.example\nBooking.com,c.example\n", "read column 2 (url), not 1 (name)"),
        ("Website,LinkedIn URL\na.example,l.example/a\nc.example,l.example/c\n", "read column 1 (Website)"),
        (workbook(Now=[["a.example"], ["c.example"]], Old=[["b.example"]]), "read sheet 'Now', not 'Old'"),
    ],
    ids=["comment", "name", "aside", "sheet"],
)
def test_a_choice_that_leaves_sites_out_is_stated(content, note, read, capsys):
    assert read(content) == [A, C]
    assert note in capsys.readouterr().err


def test_a_bad_row_does_not_give_away_its_other_cells(read, capsys):
    assert read("name,url,password\nA,a.example,x\nShop,,hunter2\n") == [A]
    assert capsys.readouterr().err.endswith('line 3: skipped "Shop": no URL in column 2\n')


@pytest.mark.parametrize("header", ["", "old,new\n", "url,backup_url\n", "homepage,docs\n"])
def test_two_columns_of_sites_need_a_choice(header, read):
    content = header + "a.example,x.example\nc.example,y.example\n"
    with pytest.raises(UsageError, match=r"ambiguous: 1 \(.*\), 2 \(.*--column"):
        read(content)
    assert read(content, "2") == ["https://x.example/", "https://y.example/"]


def test_a_column_is_chosen_by_name_however_it_is_spelled(read):
    content = "Report\nOld Site,New Site\nx.example,a.example\n"
    assert read(content, "new_site") == [A]
    for wrong in ("newest", "3", "0"):
        with pytest.raises(UsageError, match=r"no column .*1 \(Old Site\), 2 \(New Site\)"):
            read(content, wrong)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("# nothing yet\n\n", "is empty"),
        ("[]", "is empty"),
        ("url\n", "is empty"),
        ("rank,domain\n", "is empty"),
        ("apples\npears\n", '(?s)no usable URL.*line 2: skipped "pears"'),
        ('["a.example",\n"b.example', "not valid JSON on line 2"),
        ('["a.example"', "cut short"),
        ("[" * 5000, "nested too deeply"),
        ('{"a": ["a.example"], "b": ["b.example"]}', "several arrays"),
        ("<!DOCTYPE html><title>404</title>", "HTML or XML"),
        ("a" * (1 << 21), "million characters on line 1"),
        (gzip.compress(TABLE.encode())[:-12], "damaged or cut short"),
        (zipped({"a.csv": TABLE})[:-30], "damaged or cut short"),
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), r"holds 2 files \(a.csv, b.csv\)"),
        (zipped({"xl/workbook.xml": "<"}), "damaged"),
        (zipped({"content.xml": "", "mimetype": ""}), "office document"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), r"\.xls"),
        (b"\x89PNG" + bytes(range(256)) + bytes(99), "not a text file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_list_is_refused_with_the_cause(content, cause, targets):
    with pytest.raises(UsageError, match=cause):
        targets(content).check()


def test_arguments_are_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sites.txt").write_text("a.example")
    for stream, cause in [
        (Targets([], None, None), "Nothing to scan"),
        (Targets(["a.example", "ftp://b.example"], None, None), "only http"),
        (Targets(["sites.txt"], None, None), "--list sites.txt"),
        (Targets([], "missing.csv", None), "missing.csv does not exist"),
        (Targets([], ".", None), "is a folder"),
    ]:
        with pytest.raises(UsageError, match=cause):
            stream.check()


def test_arguments_come_first_and_count_towards_the_hash(targets):
    stream = targets("a.example\nc.example\n", urls=["c.example"])
    assert [target.url for target in stream] == [C, A]
    assert targets("a.example\n").hash == hashlib.sha256(b"a.example\n").hexdigest()
    assert len({targets("a.example\n", *more).hash for more in [(), ("1",), (None, ["c.example"])]}) == 3


def test_the_first_target_comes_before_the_end_of_the_list_is_read(targets):
    rows = "".join(f"{rank},site{rank}.example\n" for rank in range(50_000))
    stream = targets(gzip.compress(rows.encode(), 1)[:-100])
    stream.check()
    assert next(iter(stream)).url == "https://site0.example/"
    with pytest.raises(UsageError, match="cut short"):
        stream.count()


def test_json_items_that_straddle_the_read_buffer_keep_their_lines(read, capsys):
    items = [
        {"url": f"s{rank}.example", "rank": rank * 1.5, "note": "ü" * (rank % 40)} for rank in range(3000)
    ]
    content = "[" + ", // a comment\n".join(map(json.dumps, [*items, {"url": "no"}])) + "]"
    assert read(content) == [f"https://s{rank}.example/" for rank in range(3000)]
    assert "line 3001:" in capsys.readouterr().err


PIECES = st.sampled_from([*',;\t "#[]{}:\n\n', "a.example", "https://b.example/", "url", "1", "\0", "ü"])


@given(content=st.lists(PIECES, max_size=30).map("".join).map(str.encode) | st.binary())
def test_any_file_gives_urls_or_a_usage_error(content, tmp_path_factory):
    file = tmp_path_factory.getbasetemp() / "any-list"
    file.write_bytes(content)
    stream = Targets([], str(file), None)
    try:
        stream.check()
        urls = [target.url for target in stream]
    except UsageError:
        return
    assert urls
    assert all(url.startswith(("http://", "https://")) for url in urls)
