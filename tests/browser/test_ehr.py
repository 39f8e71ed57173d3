from playwright.sync_api import expect

from tests.app.visiting import Visiting
from tests.browser.steps import DESKTOP, check_page, log_in, press
from tests.ehr import MRN, running_ehr
from tests.samples import new_case, picture


def drop_photo(frame, seed):
    frame.locator("#files").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture(seed)}
    )


def test_an_admin_connects_an_ehr_and_a_doctor_works_in_its_frame(
    browser, page_as, live_server, make_user, api
):
    elsewhere = live_server.replace("127.0.0.1", "localhost")  # another site than the EHR's
    for issuer in (None, MRN):
        new_case(api(), {"patient": {"identifier": "9", "issuer": issuer}})
    with running_ehr() as ehr, running_ehr() as stranger, browser.new_context(viewport=DESKTOP) as context:
        ehr.client["redirect_uris"].append(f"{elsewhere}/ehr/callback")
        admin = page_as("admin")
        admin.goto("/admin/ehrs")
        admin.get_by_label("Identifier systems").fill(MRN)
        press(admin, "Save")
        expect(admin.get_by_text("Records to merge")).to_be_visible()
        check_page(admin)
        press(admin, "Connect an EHR")
        settings = {"Name": "Hospital", "FHIR base": ehr.fhir_url, "Client id": "skin"}
        for label, value in {**settings, "Pages that may frame Lesionwise": ehr.url}.items():
            admin.get_by_label(label, exact=True).fill(value)
        admin.get_by_label("Send it the letters of signed visits").check()
        press(admin, "Connect")
        expect(admin.get_by_text("Key set (JWKS URL)")).to_be_visible()

        page, doctor = context.new_page(), make_user()
        page.goto(f"{ehr.url}/chart?app={elsewhere}&patient=ann")
        frame = page.frame_locator("iframe")
        expect(frame.get_by_text("Log in once")).to_be_visible()
        log_in(frame, doctor)
        expect(frame.get_by_text("Ann Doe").first).to_be_visible()
        drop_photo(frame, 1)
        expect(frame.locator("#tray")).to_be_visible()
        second = context.new_page()
        second.goto(f"{ehr.url}/chart?app={elsewhere}&patient=bob")
        expect(second.frame_locator("iframe").get_by_text("Bob Doe").first).to_be_visible()
        page.bring_to_front()
        drop_photo(frame, 2)
        expect(frame.get_by_text("Launch from the right chart")).to_be_visible()
        expect(frame.locator("#moved-on")).to_be_visible()
        press(frame, "This patient is with me")
        expect(frame.locator("#moved-on")).to_be_hidden()

        page.goto(f"{stranger.url}/chart?app={elsewhere}&patient=ann")
        page.locator("iframe").evaluate(
            "(frame, to) => new Promise(done => { frame.onload = done; frame.src = to })",
            f"{elsewhere}/ehr/launch",
        )
        assert page.frames[1].url.startswith("chrome-error:")

        ehr.patients["ann"]["birthDate"] = "1991-01-01"
        page.goto(f"{elsewhere}/ehr/launch?{ehr.launch_query()}")
        expect(page.get_by_text("The EHR and Lesionwise disagree")).to_be_visible()
        check_page(page)
        Visiting(api(), "8").sign(note="Nothing to photograph.")  # this EHR takes no letters
        admin.reload()
        admin.locator("tbody th a").click()
        expect(admin.get_by_text("The letter has not reached Hospital")).to_be_visible()
        check_page(admin)
        admin.go_back()
        admin.reload()
        expect(admin.get_by_text("Practitioner/1")).to_be_visible()
        check_page(admin)
