"""The server of `tests/sites/members/`, and a journey that signs in there."""

import time

from tests.support.web import SITES, Web

PASSWORD, COOKIE = "hunter two&2", "sid-93be41c7d0"
STORED = {"device": "dev-5c1e90ab77", "tab": "tab-0d4b62f318"}
SECRETS = (PASSWORD, COOKIE, *STORED.values())
# As `playwright codegen` writes it.
RECORDING = f"""\
import re
from playwright.sync_api import Playwright, sync_playwright, expect


def run(playwright: Playwright) -> None:
    browser = playwright.chromium.launch(headless=False)
    context = browser.new_context()
    page = context.new_page()
    expect(page.get_by_label("Name")).to_be_visible()
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Password").press_sequentially("{PASSWORD}")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name=re.compile("Sign in")).click()
    page.close()

    # ---------------------
    context.close()
    browser.close()


with sync_playwright() as playwright:
    run(playwright)
"""


def members():
    """`/members/` shows a sign-in form in place, and `/members/other` is the same app."""
    web = Web()

    def session(handler):
        # Longer than a page takes to count as idle.
        time.sleep(0.3)
        right = next(seen for seen in reversed(web.seen) if seen.method == "POST").body == PASSWORD.encode()
        handler.answer("", 200 if right else 401, {"Set-Cookie": f"sid={COOKIE}; HttpOnly"} if right else {})

    def me(handler):
        known = COOKIE in handler.headers.get("Cookie", "")
        handler.answer(f"{COOKIE} {handler.headers.get('X-Key', '')}".strip(), 200 if known else 401)

    web.route("/members/session", session), web.route("/members/me", me), web.route("/members/frame", "<p>")
    web.route("/members/other", (SITES / "members/index.html").read_text())
    return web


def journey(folder, text=RECORDING):
    (file := folder / "login.py").write_text(text)
    return file


def leaked(*texts, folder=None):
    """The secrets that stand in the texts, or in any file of the folder."""
    texts = [*texts, *(file.read_text() for file in (folder.iterdir() if folder else ()))]
    return [secret for secret in SECRETS if any(secret in text for text in texts)]
