"""The shared macros and scripts, on a page that uses them all."""

import re
from datetime import UTC, date, datetime

import pytest
from fastapi import Request
from jinja2 import ChoiceLoader, DictLoader
from playwright.sync_api import expect

from app.http.permissions import Clinician
from app.http.routing import page_router
from app.pages.web.responses import render, templates
from tests.browser.steps import check_page, press
from tests.samples import new_case

MOVED = re.compile(r"scale\(3\) translate\((19|20)")
GALLERY = """{% extends "base.html" %}{% block title %}Gallery{% endblock %}{% block content %}
{% call ui.page_header("Gallery", "Every part") %}
{{ ui.button("Open", type="button", data_opens="note", data_shortcut="o") }}
{{ ui.action("/logout", "Erase", "danger", "trash-2", confirm="Sure?") }}
{% endcall %}
{{ ui.tabs("Views", [("/gallery", "One", 3), ("/cases", "Two")], "/gallery") }}
{% set tones = ["neutral", "accent", "info", "good", "warning", "danger"] %}
<div class="grid">{% for tone in tones %}{{ ui.stat(tone, 12, "A note", tone, "/cases") }}{% endfor %}</div>
<div class="columns">
{{ ui.viewer(photo, "Before", "Left", overlay=photo, group="pair") }}
{{ ui.viewer(photo, "After", group="pair") }}
</div>
{% call ui.card("Tones") %}
{% for tone in tones %}{{ ui.notice(ui.badge(tone, tone, "info"), tone, tone) }}{% endfor %}
<ol class="timeline"><li>{{ ui.time(moment) }}</li><li>{{ ui.time(day, "date") }}</li></ol>
{{ ui.bar(0.4) }}{{ ui.loading() }}
{% endcall %}
{% call ui.card("Rows", flush=true) %}
{% call ui.table("Rows", ["Name", ("Count", "number")]) %}
<tr><td>One</td><td class="number">1</td></tr>
{% endcall %}
{{ ui.pagination("abc") }}
{% endcall %}
{% call ui.dialog("note", "Note") %}
{{ ui.textarea("text", "Text", "For the chart", hint="A hint") }}
{{ ui.button("Copy", icon="copy", type="button", data_copies="text") }}
{% endcall %}
{% endblock %}"""


@pytest.fixture
def page(app, api, page_as, monkeypatch):
    monkeypatch.setattr(
        templates, "loader", ChoiceLoader([DictLoader({"gallery": GALLERY}), templates.loader])
    )
    photo = f"/api/v1/cases/{new_case(api())['id']}/image"
    router = page_router()

    @router.get("/gallery")
    def gallery(request: Request, actor: Clinician):
        moment = datetime(2026, 3, 1, 2, 30, tzinfo=UTC)
        return render(request, "gallery", photo=photo, moment=moment, day=date(2026, 5, 1))

    app.include_router(router)
    page = page_as(
        timezone_id="America/Denver", locale="en-GB", permissions=["clipboard-read", "clipboard-write"]
    )
    page.goto("/gallery?status=open")
    return page


def test_every_part_is_accessible_and_times_are_local(page):
    expect(page.locator("time")).to_have_text(["28 Feb 2026, 19:30", "1 May 2026"])
    expect(page.get_by_role("link", name="Next page")).to_have_attribute(
        "href", "/gallery?status=open&cursor=abc"
    )
    check_page(page)


def test_a_shortcut_opens_a_dialog_whose_text_can_be_copied(page):
    page.keyboard.press("o")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "For the chart"


def test_viewers_in_a_group_zoom_and_move_together(page):
    left, right = page.locator(".viewer-stage").all()
    left.dblclick()
    expect(right).to_have_attribute("style", re.compile(r"scale\(3\)"))
    page.keyboard.press("ArrowLeft")
    expect(left).to_have_attribute("style", MOVED)
    expect(right).to_have_attribute("style", MOVED)
    page.keyboard.press("0")
    expect(right).to_have_css("transform", "matrix(1, 0, 0, 1, 0, 0)")


def test_an_overlay_is_fetched_when_first_shown(page):
    overlay = page.locator("[data-overlay]")
    expect(overlay).to_have_js_property("naturalWidth", 0)
    press(page, "Heat map")
    expect(overlay).to_be_visible()
    expect(overlay).to_have_js_property("naturalWidth", 600)
