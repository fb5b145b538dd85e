import asyncio
import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.command import COMMAND, OFFLINE, lines, run
from tests.support.web import Web
from webmcp_crawl.live.evals.model import Model, ModelError

EXAMPLE = Path(__file__).parents[2] / "examples/evals"


@pytest.fixture(scope="module")
def shop():
    with Web(EXAMPLE / "shop") as server:
        yield server


def case(name, *calls):
    expected = [{"functionName": tool, "arguments": arguments} for tool, arguments in calls]
    return {"name": name, "messages": [{"role": "user", "content": name}], "expectedCall": expected}


def evaluate(shop, folder, cases, *flags, path="", **options):
    (folder / "cases.json").write_text(json.dumps(cases))
    junit = folder / "reports/junit.xml"
    done = run(
        "eval", folder / "cases.json", "--url", shop.url(path), "--junit", junit, *OFFLINE, *flags, **options
    )
    outcomes = {
        each.get("name"): (each[0].tag, each[0].get("message") or each[0].text)
        for each in ElementTree.parse(junit).iter("testcase")
    }
    return done, outcomes


def test_without_a_model_each_call_must_exist_fit_and_run(shop, tmp_path):
    examples = json.loads((EXAMPLE / "cases.json").read_text())
    broken = [
        case("renamed", ("find_teas", {})),
        case("retyped", ("search_teas", {"query": "a"}), ("add_to_cart", {"id": "assam", "packets": "2"})),
        case("vague", ("search_teas", {"query": {"$pattern": "^oo"}})),
        examples[1] | {"name": "wrong", "expectedCall": [examples[1]["expectedCall"][1]] * 2},
    ]
    done, outcomes = evaluate(shop, tmp_path, examples + broken)
    assert done.returncode == 1
    assert done.stdout.endswith("3 passed, 3 failed, 1 skipped.\n")
    assert "Its tools: add_to_cart, search_teas, subscribe." in outcomes["renamed"][1]
    assert outcomes["retyped"] == (
        "failure",
        'call 2: add_to_cart got bad arguments: packets: expected integer, got "2"',
    )
    assert outcomes["vague"][0] == "skipped"
    assert outcomes["wrong"] == ("failure", 'call 2: add_to_cart returned {"inCart": 4}, not {"inCart": 2}')


def completion(name=None, extra=(), /, **arguments):
    call = {"id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}, **dict(extra)}
    calls = [call] if name else None
    return json.dumps({"choices": [{"message": {"content": None if name else "Done.", "tool_calls": calls}}]})


def test_a_model_is_fed_results_and_scored_over_runs(shop, tmp_path):
    packets = iter([2, 3])

    def model(handler):
        request = json.loads(next(seen for seen in reversed(shop.seen) if seen.method == "POST").body)
        results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        if not results or request["messages"][1]["content"] == "loops":
            handler.answer(completion("search_teas", query="black"))
        elif len(results) == 1:
            handler.answer(
                completion("add_to_cart", id=json.loads(results[0])[0]["id"], packets=next(packets))
            )
        else:
            handler.answer(completion())

    shop.route("/v1/chat/completions", model)
    cases = [
        case("buys", ("search_teas", None), ("add_to_cart", {"id": "assam", "packets": 2})),
        case("loops", *[("search_teas", None)] * 4),
    ]
    flags = (
        "--model",
        "scripted",
        "--model-url",
        f"http://127.0.0.1:{shop.port}/v1",
        "--runs",
        2,
        "--max-steps",
        3,
    )
    done, outcomes = evaluate(shop, tmp_path, cases, *flags, env=os.environ | {"OPENAI_API_KEY": "made-up"})
    assert done.returncode == 1
    assert "FAIL  buys  1/2" in done.stdout
    assert "1 of 4 runs passed (25%)" in done.stdout
    assert outcomes["buys"][1].startswith(
        'run 2: call 2: expected add_to_cart({"id": "assam", "packets": 2}), got'
    )
    assert outcomes["loops"][1].endswith("within --max-steps 3")
    asked = [seen for seen in shop.seen if seen.method == "POST"]
    assert len(asked) == 3 + 2 + 2 * 3
    assert asked[0].headers["authorization"] == "Bearer made-up"
    offered = {tool["function"]["name"] for tool in json.loads(asked[0].body)["tools"]}
    assert offered == {"search_teas", "add_to_cart", "subscribe"}


@pytest.mark.parametrize(
    ("status", "body", "cause", "requests"),
    [
        (401, "bad key made-up", r"HTTP 401\. Set OPENAI_API_KEY\. bad key \[redacted\]", 1),
        (429, "", "HTTP 429", 3),
        (307, "", "HTTP 307", 1),
        (200, "<html>", "did not answer with a chat completion", 1),
    ],
)
def test_an_endpoints_failure_is_an_error_and_no_verdict(status, body, cause, requests):
    with Web() as server:
        server.route(
            "/chat/completions", body, status=status, headers={"Retry-After": "0", "Location": "/away"}
        )
        with pytest.raises(ModelError, match=cause):
            asyncio.run(Model("m", f"http://127.0.0.1:{server.port}", "made-up").reply([], []))
        assert len(server.seen) == requests


def test_a_closed_pipe_does_not_turn_a_failure_into_success(shop, tmp_path):
    (cases := tmp_path / "cases.json").write_text(json.dumps([case("renamed", ("find_teas", {}))]))
    command = [*COMMAND, "eval", cases, "--url", shop.url(), "--junit", tmp_path / "junit.xml", *OFFLINE]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(60) == 1
    assert "find_teas" in (tmp_path / "junit.xml").read_text()


def test_cases_that_pass_can_still_fail_on_what_the_calls_did(web, tmp_path):
    cases = [case("reads", ("get_review", {})), case("deletes", ("get_weather", {"text": "Lisbon"}))]
    flags = "--out", tmp_path / "run", "--fail-on", "high"
    done, outcomes = evaluate(web, tmp_path, cases, *flags, path="live/calls.html")
    assert (done.returncode, "2 passed." in done.stdout) == (1, True)
    assert outcomes["security findings"][0] == "failure"
    assert "HIGH readonly-mismatch" in done.stderr
    (page,) = lines(tmp_path / "run/pages.jsonl")
    assert [page["tools"][call["version"]]["name"] for call in page["calls"]] == ["get_review", "get_weather"]
    found = {(each["tool"], each["rule"]) for each in lines(tmp_path / "run/findings.jsonl")}
    assert found >= {
        ("get_review", "prompt-injection"),
        *(
            ("get_weather", rule)
            for rule in ("readonly-mismatch", "exfiltration-endpoint", "hardcoded-secret")
        ),
    }
    assert "R8kT2mVx9QzL4nWc" not in (tmp_path / "run/pages.jsonl").read_text()
    # As in the first release, a gate in the settings is for scans.
    gate = os.environ | {"WEBMCP_CRAWL_FAIL_ON": "high"}
    assert evaluate(web, tmp_path, cases[:1], path="live/calls.html", env=gate)[0].returncode == 0


def test_like_chrome_without_a_model(web, tmp_path):
    cases = [
        case("fills in", ("book_table", {"name": {"$pattern": "Bob.*Smith"}, "date": {"$type": "string"}})),
        case("no schema check", ("get_menu", {"text": 5})),
        case("says that it failed", ("get_wine", {})),
    ]
    done, outcomes = evaluate(
        web, tmp_path, cases, "--chrome", "--out", tmp_path / "run", path="live/booking.html"
    )
    assert [tag for tag, _ in outcomes.values()] == ["system-out", "system-out", "failure"], done.stdout
    assert not [seen for seen in web.seen if seen.path.startswith("/live-api/booked")]
    assert "failed-call" not in (tmp_path / "run/findings.jsonl").read_text()


def test_like_chrome_with_a_model_whose_extra_fields_come_back(web, tmp_path):
    extra = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}
    answers = iter(
        [
            completion("get_menu", extra, text="leek"),
            completion("book_table", name="Bob", date="2031-05-04"),
            completion(),
        ]
    )
    web.route("/chrome/chat/completions", lambda handler: handler.answer(next(answers)))
    booking = case("books", ("get_menu", {}), ("book_table", {"name": "Bob"}))
    for call, result in zip(booking["expectedCall"], ("soup leek", "pending form submission"), strict=True):
        call["result"] = result
    flags = "--chrome", "--model", "scripted", "--model-url", f"http://127.0.0.1:{web.port}/chrome"
    done, _ = evaluate(web, tmp_path, [booking], *flags, path="live/booking.html")
    assert done.returncode == 0, done.stdout
    asked = json.loads(next(seen for seen in reversed(web.seen) if seen.path.startswith("/chrome")).body)
    assert asked["messages"][2]["tool_calls"][0].items() >= extra.items()
