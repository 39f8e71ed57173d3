import re

import pytest

from app.pages.web.navigation import LINKS
from app.pages.web.responses import templates
from app.platform.folders import STATIC

ICONS = STATIC / "vendor" / "lucide" / "icons.svg"
REFUSED_BY_THE_POLICY = r"<style|\sstyle=|<script(?![^>]*\ssrc=)|\son[a-z]+=\"|hx-on|src=\"https?:"


@pytest.fixture
def database_url():
    return None


def test_no_template_needs_what_the_security_policy_refuses():
    sources = {name: templates.loader.get_source(templates, name)[0] for name in templates.list_templates()}
    pages = {name: source for name, source in sources.items() if name.endswith(".html")}
    assert [name for name, source in pages.items() if re.search(REFUSED_BY_THE_POLICY, source)] == []


@pytest.mark.parametrize("role", ["clinician", "reviewer", "admin"])
def test_the_sidebar_offers_exactly_the_pages_that_a_role_may_open(browser_client, role):
    client = browser_client(role)
    offered = re.findall(r'class="nav-link" href="([^"]+)"', client.get("/cases").text)
    assert set(offered) == {link.path for link in LINKS if client.get(link.path).status_code == 200}


def test_every_link_has_an_icon():
    assert {link.icon for link in LINKS} <= set(re.findall(r'id="([^"]+)"', ICONS.read_text()))


def test_assets_are_cached_only_under_their_version(anonymous):
    sheet = re.search(r'href="(/static/css/base.css)(\?v=\w+)"', anonymous.get("/login").text)
    assert "immutable" in anonymous.get(sheet[1] + sheet[2]).headers["Cache-Control"]
    assert "immutable" not in anonymous.get(sheet[1]).headers["Cache-Control"]
