"""An admin's people and keys, and single sign-on."""

import json

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from app.access.accounts.models import Login
from app.access.accounts.schemas import NewUser
from app.access.local.users import create_user
from app.server import create_app
from tests.app.access.smart.conftest import JWKS
from tests.browser.steps import check_page, log_in, press
from tests.conftest import serving
from tests.samples import PASSWORD
from tests.sso_provider import running_provider


def in_dialog(page):
    return page.get_by_role("dialog")


def end_logins(clinic):
    with clinic.db.write() as session:
        session.execute(delete(Login))


@pytest.fixture
def admin(page_as):
    page = page_as("admin")
    page.on("dialog", lambda question: question.accept())
    return page


def test_a_colleague_is_invited_promoted_and_disabled(admin, open_page):
    admin.goto("/admin/users")
    press(admin, "Invite a user")
    in_dialog(admin).get_by_label("Name").fill("Dr <b>Okafor</b>")
    in_dialog(admin).get_by_label("Email").fill(admin.user.email)
    press(admin, "Create the invitation")
    expect(in_dialog(admin).get_by_role("alert")).to_contain_text("exists")
    check_page(admin)
    in_dialog(admin).get_by_label("Email").fill("okafor@example.org")
    press(admin, "Create the invitation")
    link = admin.locator("[data-secret]").inner_text()
    check_page(admin)
    press(admin, "Close")
    row = admin.get_by_role("row").filter(has_text="Dr <b>Okafor</b>")
    expect(row).to_contain_text("Invited")
    check_page(admin)

    doctor = open_page()
    doctor.goto(link)
    for label in ("Password", "Password again"):
        doctor.get_by_label(label, exact=True).fill(PASSWORD)
    press(doctor, "Set the password")
    doctor.wait_for_url(lambda url: "/password/" not in url)
    doctor.goto("/account")
    check_page(doctor)
    doctor.get_by_label("Current password").fill(PASSWORD)
    for label in ("New password", "New password again"):
        doctor.get_by_label(label, exact=True).fill("another long phrase")
    press(doctor, "Change the password")
    expect(doctor.get_by_text("Your password is changed.")).to_be_visible()

    row.get_by_role("button").click()
    in_dialog(admin).get_by_role("radio", name="Reviewer").check()
    check_page(admin)
    press(admin, "Save")
    expect(row).to_contain_text("Reviewer")
    assert doctor.request.get("/api/v1/queue").ok
    row.get_by_role("button").click()
    press(admin, "Disable")
    expect(row).to_contain_text("Disabled")
    assert doctor.request.get("/api/v1/me").status == 401


def test_a_key_is_shown_once_narrowed_and_revoked(admin, anonymous):
    admin.goto("/admin/keys")
    press(admin, "Create a key")
    in_dialog(admin).get_by_label("Name").fill("Records system")
    press(admin, "Create the key")
    token = admin.locator("[data-secret]").inner_text()
    anonymous.headers["Authorization"] = f"Bearer {token}"
    check_page(admin)
    admin.get_by_role("link", name="Done").click()
    press(admin, "Manage Records system")
    assert token not in admin.content()
    in_dialog(admin).get_by_label("Read-only").check()
    check_page(admin)
    press(admin, "Narrow the key")
    expect(admin.get_by_role("table")).to_contain_text("Read-only")
    check_page(admin)
    assert anonymous.get("/api/v1/me").json()["read_only"]
    press(admin, "Manage Records system")
    press(admin, "Revoke")
    expect(admin.get_by_role("table")).to_contain_text("Revoked")
    assert anonymous.get("/api/v1/me").status_code == 401


def test_a_smart_client_is_registered_and_revoked(admin):
    admin.goto("/admin/keys/clients")
    press(admin, "Register a client")
    in_dialog(admin).get_by_label("Name").fill("EHR")
    in_dialog(admin).get_by_label("Public keys").fill(json.dumps(JWKS))
    check_page(admin)
    press(admin, "Register")
    expect(admin.get_by_role("table")).to_contain_text("system/*.read")
    check_page(admin)
    press(admin, "Manage EHR")
    check_page(admin)
    press(admin, "Replace the keys")
    expect(admin.get_by_text("The keys are replaced.")).to_be_visible()
    press(admin, "Manage EHR")
    press(admin, "Revoke")
    expect(admin.get_by_role("table")).to_contain_text("Revoked")


def test_an_unattended_screen_is_covered_when_its_login_ends(page_as, clinic):
    page = page_as("clinician")
    page.clock.install()
    page.goto("/account")
    end_logins(clinic)
    page.clock.fast_forward("01:01")
    expect(page.get_by_role("heading", name="Your login has expired")).to_be_visible()


def test_single_sign_on_and_an_expired_login_in_mid_form(browser, clinic, make_user, monkeypatch):
    def authorize(page):
        page.get_by_label("Person").fill("ann")
        press(page, "Authorize")

    with (
        running_provider(monkeypatch) as provider,
        serving(create_app(clinic)) as url,
        browser.new_context() as context,
    ):
        provider.callbacks.append(f"{url}/login/sso/callback")
        provider.add_person("ann", make_user("admin").email)
        page = context.new_page()
        page.goto(f"{url}/admin/keys")
        check_page(page)
        page.get_by_role("link", name="Log in with Hospital ID").click()
        authorize(page)
        press(page, "Create a key")
        in_dialog(page).get_by_label("Name").fill("Half typed")
        end_logins(clinic)
        press(page, "Create the key")
        press(page, "I have logged in")
        expect(page.get_by_text("Log in first")).to_be_visible()
        check_page(page)
        with context.expect_page() as opened:
            page.get_by_role("link", name="Log in with Hospital ID").click()
        authorize(opened.value)
        expect(opened.value.get_by_text("You are logged in again")).to_be_visible()
        press(page, "I have logged in")
        expect(page.get_by_text("The key for Half typed")).to_be_visible()


def test_an_address_with_an_accent_can_log_in(clinic, open_page):
    user = create_user(clinic, None, new=NewUser(email="zoë@example.org", role="admin"), password=PASSWORD)
    page = open_page()
    page.goto("/login")
    log_in(page, user)
    expect(page.get_by_role("link", name="Users")).to_be_visible()
