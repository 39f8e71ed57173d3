"""What people do on many pages, and what must hold on every page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.samples import PASSWORD

DESKTOP = {"width": 1440, "height": 900}
TABLET = {"width": 820, "height": 1180}
PHONE = {"width": 360, "height": 740}
FIND_VIOLATIONS = """axe.run({resultTypes: ["violations"]}).then(({violations}) =>
    violations.flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html} ${node.failureSummary}`)))"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def lose_cookies(page, **which):
    """Once the sidebar has its counts, or asking for one would bring up the login before the next click."""
    page.wait_for_load_state("networkidle")
    page.context.clear_cookies(**which)


def log_in(page, user):
    page.get_by_label("Email", exact=True).fill(user.email)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    press(page, "Log in")


def choose_photo(page, data, name="lesion.jpg"):
    with page.expect_file_chooser() as chooser:
        page.locator("[data-picks=file]:visible").click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def unfold(page, title):
    details = page.locator("details").filter(has=page.locator("> summary", has_text=title))
    if details.get_attribute("open") is None:
        details.locator("> summary").click()


def finding(page, label, state):
    unfold(page, "Findings")
    return page.get_by_role("radiogroup", name=label, exact=True).get_by_label(state)


def check_page(page):
    """axe-core finds nothing at desktop and phone width, and nothing scrolls sideways, on a tablet either."""
    page.wait_for_load_state()
    expect(page.locator("footer")).to_contain_text("not a cleared medical device")
    page.evaluate(Axe().axe_script)
    before = page.viewport_size
    for size in (DESKTOP, TABLET, PHONE):
        page.set_viewport_size(size)
        if size is not TABLET:
            violations = page.evaluate(FIND_VIOLATIONS)
            assert not violations, "\n".join(violations)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    page.set_viewport_size(before)
