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
    page.get_by_role("navigation", name="Main").wait_for()


@contextmanager
def watched_page(browser, address, key):
    """Fails on a script's error, a breach of the content policy, a dialog, or a request to another host."""
    page, faults = browser.new_page(), []

    def note_message(message):
        # Refusals are part of the paths that are tested.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    page.on("console", note_message)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: address in request.url or faults.append(request.url))
    try:
        sign_in(page, address, key)
        yield page
    finally:
        page.close()
    assert faults == []


def visit(page, path):
    page.evaluate("(path) => { location.hash = path }", path)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def follow(place, name):
    place.get_by_role("link", name=name, exact=True).click()


def fill(place, fields):
    """Types into the fields with these labels."""
    for label, text in fields.items():
        place.get_by_label(label, exact=True).fill(str(text))


def choose(place, fields):
    """Picks these options in the lists with these labels."""
    for label, option in fields.items():
        place.get_by_role("combobox", name=label, exact=True).select_option(label=option)


def drop_files(page, texts):
    """`texts` are the files' contents, by name."""
    files = [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in texts.items()]
    page.locator("input[type=file]").set_input_files(files)


def point_at(page, share):
    """Moves the pointer to this share of the first plot's width, and gives what is then shown beside it."""
    area = page.locator(".u-over").first
    box = area.bounding_box()
    area.hover(position={"x": share * box["width"], "y": box["height"] / 2})
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.get_by_role("tooltip").inner_text()
