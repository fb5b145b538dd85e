import pytest

from webmcp_crawl.capture.content import Content
from webmcp_crawl.capture.responses import Answer
from webmcp_crawl.capture.walls import judge_answer, judge_content, retry_after

URL = "https://shop.example/cart"


@pytest.mark.parametrize(
    ("content", "blocked"),
    [
        (Content(title="Attention Required! | Cloudflare", text=""), True),
        (Content(title="Making sure you're not a bot!", text=""), True),
        (Content(title="shop.example", text="Verifying you are human. This may take a moment."), True),
        (Content(text="", embeds=("https://geo.captcha-delivery.com/captcha/",)), True),
        (Content(text="", ids=("px-captcha",)), True),
        (Content(title="Robot vacuum cleaners", text="On sale."), False),
        (Content(title="Just a moment in time: photographs", text="A gallery."), False),
        (
            Content(
                title="Contact", text="Write to us.", embeds=("https://www.google.com/recaptcha/api.js",)
            ),
            False,
        ),
        (Content(title="Access denied", text=None), False),
    ],
)
def test_challenge_pages(content, blocked):
    assert bool(judge_content(content, URL, URL, has_tools=False)) == blocked


@pytest.mark.parametrize(
    ("shown", "password", "blocked"),
    [
        ("https://shop.example/users/sign_in?next=/cart", False, True),
        ("https://login.shop.example/", True, True),
        ("https://shop.example/en/cart", True, False),
        ("https://shop.example/catalog-in-stock", False, False),
        ("https://shop.example/authors", False, False),
    ],
)
def test_login_walls(shown, password, blocked):
    assert bool(judge_content(Content(asks_password=password), URL, shown, has_tools=False)) == blocked


def test_a_challenge_header_blocks_whatever_the_status():
    assert judge_answer(Answer(URL, 202, {"x-amzn-waf-action": "challenge"})).status == "blocked"
    assert judge_answer(Answer(URL, 200, {"content-type": "TEXT/HTML;charset=x"})) is None


@pytest.mark.parametrize(
    ("status", "value", "seconds"),
    [
        (429, "120", 120),
        (503, "Thu, 01 Jan 1970 00:02:00 GMT", 20),
        (429, "soon", None),
        (429, "9" * 400, None),
        (200, "5", None),
    ],
)
def test_retry_after(status, value, seconds):
    assert retry_after(Answer(URL, status, {"retry-after": value}), now=100) == seconds
