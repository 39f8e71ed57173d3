"""Chromium against a live server. A script error, a broken security policy or another host fails the test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import DESKTOP, log_in

# The first has no windows of its own, and opens a page in a fifth of the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
expect.set_options(timeout=20_000)


@pytest.fixture
def database_url():
    return None


# Not for the whole session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as chromium:
        yield chromium


@pytest.fixture
def open_page(browser, live_server):
    """`open_page(**context_options)` is a browser of its own, logged out."""
    faults, contexts = [], []

    def note_request(request):
        if not request.url.startswith((live_server, "blob:", "data:")):
            faults.append(f"asked for {request.url}")

    def note_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_(**options):
        context = browser.new_context(**{"base_url": live_server, "viewport": DESKTOP, **options})
        contexts.append(context)
        context.on("request", note_request)
        context.on("console", note_message)
        context.on("weberror", lambda failure: faults.append(str(failure.error)))
        return context.new_page()

    yield open_
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page_as(open_page, make_user):
    """`page_as("reviewer", **context_options)` is a browser of its own, logged in as a new `page.user`."""

    def logged_in(role="clinician", **options):
        page = open_page(**options)
        page.user = make_user(role)
        page.goto("/login")
        log_in(page, page.user)
        page.wait_for_url(lambda url: "/login" not in url)
        return page

    return logged_in


@pytest.fixture
def lesion_photo(request, picture):
    """A real dermoscopic image where the labelled lesions are at hand, or else a drawn one."""
    originals = request.config.rootpath.parent / "shared" / "data" / "originals"
    return min(originals.glob("*.jpg")).read_bytes() if originals.is_dir() else picture()
