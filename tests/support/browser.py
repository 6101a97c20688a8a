import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def chromium(**options):
    """A context of the installed Chromium. Playwright turns off its background networking."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        try:
            yield browser.new_context(**options)
        finally:
            browser.close()


def sign_in(page, address, key):
    page.goto(address)
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Portfolio").wait_for()
