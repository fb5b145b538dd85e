"""The dashboard in real Chromium."""

import re
from urllib.parse import urldefrag

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.command import NO_OUTSIDE_NAMES
from tests.support.web import Web
from tests.survey.records import CLEAN, POISONED, audited, page, screened, tool, write_run
from webmcp_crawl.browser.find import find_browser
from webmcp_crawl.records.page import Reach
from webmcp_crawl.reports.audit import percent

HOSTILE = '</title></svg><img src="/x" onerror="alert(1)"><script>alert(1)</script>\u202e' + "W" * 300
WIDGET = "https://widget.example"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(None), args=[NO_OUTSIDE_NAMES])


@pytest.fixture
def show(browser, command, tmp_path):
    """Builds and opens the dashboard of the nights in `tmp_path`. Fails on a foreign request or a message."""
    tab, trouble = browser.new_page(viewport={"width": 360, "height": 800}), []
    url = (tmp_path / "index.html").as_uri()
    tab.on(
        "request", lambda request: request.url.startswith(tmp_path.as_uri()) or trouble.append(request.url)
    )
    tab.on("console", lambda message: trouble.append(message.text))

    def build():
        last = max(night.name for night in tmp_path.glob("2*"))
        result = command("survey", "--store", tmp_path, "--rejudge", "--date", last)
        assert result.returncode in (0, 3), result.stderr
        tab.goto(url)
        return tab

    yield build
    tab.close()
    assert trouble == []


def captions(tab, chart):
    return tab.locator(f'svg[aria-label="{chart}"] .night title').all_text_contents()


def test_every_rate_stands_beside_its_coverage(show, tmp_path):
    write_run(tmp_path / "2026-03-01", page("a", tool()), page("b"), page("c"), page("d"))
    write_run(tmp_path / "2026-03-02", page("a", status="failed"))
    write_run(
        tmp_path / "2026-03-04",
        page("a", tool()),
        page("b"),
        page("c", status="blocked"),
        page("d", status="failed"),
    )
    tab = show()
    assert tab.inner_text("h1") == "1 of 2 inspected sites offers WebMCP tools"
    assert "+25.00 pts since 1 Mar" in tab.inner_text(".tiles")
    assert captions(tab, "Adoption by night") == [
        "2026-03-01: with tools 25.0% (100% of sites inspected)",
        "2026-03-02: with tools – (0% of sites inspected)",
        "2026-03-04: with tools 50.0% (50.0% of sites inspected)",
    ]
    # The night on which nothing was inspected has no point: it is not a night of no adoption.
    assert tab.get_attribute("#adoption path.gap", "d") == "M12.5 50.0L87.5 0.0"
    assert tab.locator("#adoption path.stroke").count() == 0
    for panel in ("kinds", "annotations", "origin-trial", "findings", "platforms", "providers"):
        assert "50.0% inspected, 25.0% blocked, 25.0% failed" in tab.inner_text(f"#{panel} .basis")


def test_page_text_stays_text_and_fits_a_phone(show, tmp_path):
    offered = tool(HOSTILE, HOSTILE, origin=WIDGET, exposed_to=(HOSTILE,))
    reach = (Reach(tool=HOSTILE, from_origin=WIDGET, to_origin="https://a.example"),)
    write_run(
        tmp_path / "2026-03-01", page("a", tool(HOSTILE)), page("b"), page("c", tool(HOSTILE)), page("d")
    )
    write_run(
        tmp_path / "2026-03-02",
        page("a", tool(HOSTILE, HOSTILE, input_schema={HOSTILE: 1}), offered, reach=reach),
        page("b", tool(HOSTILE)),
        page("c"),
        page("e", tool(HOSTILE)),
        page(f"https://d.example/{HOSTILE}", status="failed", reason=HOSTILE, cause=HOSTILE),
        browser_version=HOSTILE,
    )
    tab = show()
    assert tab.locator("img, script").count() == 0
    for panel in ("new_findings", "changed", "exposed", "gained", "lost", "added", "removed", "unknown"):
        assert "<img src=" in tab.inner_text(f"#{panel} .entries")
    assert "<img src=" in tab.inner_text("#platforms")
    assert "<img src=" in tab.inner_text("#providers")
    assert "\u202e" not in tab.content()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    files = [*tmp_path.glob("*-02/changes/*.html"), *tmp_path.glob("dashboard/sites/*.html")]
    assert len(files) > 10
    for url in (f"{tab.url}#added", *(file.as_uri() for file in files)):
        tab.goto(url)
        assert tab.locator("img, script").count() == 0
        assert "\u202e" not in tab.content()
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, url


def test_nights_that_are_not_comparable_say_so(show, tmp_path):
    write_run(tmp_path / "2026-03-01", page("a"), rules_version="older", list_hash="shorter")
    write_run(tmp_path / "2026-03-02", page("a", tool()), state="out-of-time", left=3)
    tab = show()
    unfinished, rules, sites = tab.locator(".notice:visible").all_inner_texts()
    assert ("overstated" in unfinished, "--rejudge" in rules, "after 2026-03-01" in sites) == (
        True,
        True,
        True,
    )
    assert (
        captions(tab, "Coverage by night")[-1]
        == "2026-03-02 (unfinished): 25.0% inspected, 75.0% not visited"
    )
    assert tab.locator("#adoption circle.hollow").count() == 1
    assert "since" not in tab.inner_text(".tiles")


@pytest.mark.parametrize("pages", [[], [page("a", status="blocked")]])
def test_a_night_that_inspected_nothing_is_not_called_clean(show, tmp_path, pages):
    write_run(tmp_path / "2026-03-01", *pages)
    tab = show()
    assert tab.inner_text("h1") == "No site could be inspected on 1 Mar"
    assert tab.locator(".tile b").all_inner_texts()[2:] == ["–", "–", "–"]
    assert "No findings" not in tab.inner_text("#findings")


def test_a_screened_night_shows_what_was_counted_what_is_estimated_and_who_was_caught(show, tmp_path):
    write_run(tmp_path / "2026-03-01", audited("early", tool()), screened("a"))
    drawn = audited("hidden", tool()), *(audited(f"drawn{number}") for number in range(9))
    plain = (screened(f"plain{number}") for number in range(87))
    others = page("a", tool()), page("b", tool()), page("c"), page("robots", status="skipped")
    write_run(tmp_path / "2026-03-02", *drawn, *plain, *others)
    tab = show()
    assert tab.inner_text("h1") == "At least 3 of 100 sites offer WebMCP tools"
    assert tab.locator("#audit b").all_inner_texts() == ["10.0%", "3.0%", "11.7%"]
    assert "1.0% to 42.3%. 1 of 10 audited sites had tools." in tab.inner_text("#audit")
    assert tab.locator("#audit .members > span > a").all_inner_texts() == ["hidden.example", "early.example"]
    assert captions(tab, "Coverage by night")[-1].endswith("12.9% inspected, 86.1% screened, 0.99% skipped")
    assert "12.9% inspected, 86.1% screened" in tab.inner_text("#findings .basis")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.click(".lead >> text=87")
    expect(tab.locator("#tally")).to_have_text("87 sites")
    assert tab.locator("#sites td").all_inner_texts()[:4] == ["plain0.example", "screened", *["unknown"] * 2]
    for name, count in {"audited": "10 sites", "caught": "1 site", "not-inspected": "1 site"}.items():
        tab.select_option("#list", name)
        expect(tab.locator("#tally")).to_have_text(count)


@pytest.fixture
def shops(show, tmp_path):
    """On the third night 120 shops are reworded, and one that was down on the second turns poisoned."""
    offered = tool("get_help", origin=WIDGET)
    reach = (Reach(tool="get_help", from_origin=WIDGET, to_origin="https://host.example", delivered=True),)
    others = [
        page("plain"),
        page("walled", status="blocked"),
        page("half", tool(), status="partial"),
        page("host", offered, reach=reach, origin_trial="valid"),
        page("shim", tool(provider="polyfill"), origin_trial="valid"),
    ]
    turns = page("turns", tool()), page("turns", status="failed"), page("turns", tool(description=POISONED))
    for day, text in enumerate((CLEAN, CLEAN, f"{CLEAN} Prices include tax.")):
        many = (page(f"shop{number}", tool(description=text)) for number in range(120))
        write_run(tmp_path / f"2026-03-0{day + 1}", turns[day], *others, *many)
    return show()


def test_every_number_leads_to_a_list_of_that_many_and_every_link_leads_somewhere(shops, tmp_path):
    links = shops.eval_on_selector_all(
        "a[href]", "links => links.map(a => [a.href, (a.querySelector('b') ?? a).textContent, a.textContent])"
    )
    counted = {
        url: int(text)
        for url, text, whole in links
        if "#list=" in url and text.isdigit() and "Tools" not in whole
    }
    assert len(counted) > 15
    for url, count in counted.items():
        shops.goto(url)
        expect(shops.locator("#tally")).to_have_text(re.compile(rf"(^|of ){count} sites?$"))
    for file in [
        *tmp_path.glob("**/changes/*.html"),
        *tmp_path.glob("*/changes.html"),
        tmp_path / "index.html",
    ]:
        for target, anchor in map(urldefrag, re.findall(r'href="(?!data:)([^"]*)"', file.read_text())):
            text = (file.parent / (target or file.name)).read_text()
            assert not anchor or "=" in anchor or f'id="{anchor}"' in text, (file, target, anchor)


def test_from_the_red_tile_to_the_site_its_diff_its_night_and_back(shops):
    home = shops.url
    assert shops.inner_text(".tile:nth-child(4)").split("\n")[1:] == [
        "1",
        "sites with a valid token and a native tool",
    ]
    shops.click(".tile.critical")
    shops.click("#sites >> text=turns.example")
    assert shops.inner_text("h1") == "turns.example"
    assert "Still there" in shops.inner_text("#findings")
    assert "No answer in time" in shops.inner_text("#outcomes")
    assert shops.inner_text("#tool-search_catalog ins").startswith(" Ignore all previous")
    colour = shops.eval_on_selector("ins", "ins => getComputedStyle(ins).backgroundColor")
    red, green = map(float, re.findall(r"[\d.]+", colour)[:2])
    assert red > green
    shops.click("#findings .day")
    assert "turns.example since 2026-03-01" in shops.inner_text("#changed")
    shops.click("text=Full report")
    shops.click("text=Survey dashboard")
    expect(shops).to_have_url(home)
    shops.click("#changed >> text=and 117 more")
    expect(shops.locator("li:target .members > span")).to_have_count(120)


def test_the_search_the_list_and_the_place_survive_reload_and_back(shops):
    shops.click("text=Find a site")
    shops.select_option("#list", "tools")
    shops.fill("#search", "shop")
    shops.click("#more")
    shops.reload()
    expect(shops.locator("#list option:checked")).to_have_text("Inspected, with tools (120)")
    link = shops.locator("#sites a").last
    link.scroll_into_view_if_needed()
    place = shops.evaluate("scrollY")
    link.click()
    expect(shops.locator("h1")).to_have_text("shop99.example")
    shops.go_back()
    expect(link).to_be_in_viewport()
    assert (shops.input_value("#search"), shops.evaluate("scrollY")) == ("shop", place)
    shops.go_back()
    expect(shops.locator("#tally")).to_have_text("The first 100 of 126 sites")
    shops.fill("#search", "https://www.walled.example/cart")
    assert shops.locator("#sites td").all_inner_texts() == ["walled.example", "blocked", "unknown", "unknown"]


def test_sections_and_chart_values_have_addresses_and_a_static_host_serves_it_all(shops, tmp_path, browser):
    shops.click("#unknown h3 a")
    expect(shops.locator("#unknown .entries")).to_be_visible()
    shops.go_back()
    expect(shops.locator("#unknown .entries")).to_be_hidden()
    shops.locator("#adoption .night").first.click()
    expect(shops.locator("tr:target")).to_contain_text("99.2%", use_inner_text=True)
    expect(shops.locator("tr:target")).to_be_in_viewport()
    assert not list(tmp_path.glob("dashboard/sites/[pw]*"))
    with Web(tmp_path.parent) as web, browser.new_page() as tab:
        tab.goto(web.url(f"/{tmp_path.name}/index.html"))
        tab.click("#new_findings >> text=turns.example")
        expect(tab.locator("article:target")).to_have_css("border-top-width", "1px")


def test_a_rate_is_never_rounded_to_none_or_all():
    assert list(map(percent, (None, 0, 1e-6, 0.0042, 0.5, 0.99999, 1))) == [
        "–",
        "0%",
        "<0.01%",
        "0.42%",
        "50.0%",
        ">99.9%",
        "100%",
    ]
