import os
import threading

from playwright.sync_api import expect

from app.features.laboratory.writing import Writer
from tests.app.arranged import arranged_case
from tests.browser.steps import check_page, press


def test_a_clinician_imports_a_file_and_settles_what_is_left(page_as, clinic, tmp_path, monkeypatch):
    page, may_write, record = page_as(), threading.Event(), Writer._record
    monkeypatch.setattr(Writer, "_record", lambda *given: may_write.wait(120) and record(*given))
    _, doubted, _ = (
        arranged_case(clinic, page.user, "likely_benign", patient=patient, site="trunk")
        for patient in ("A-17", "A-18", "A-19")
    )
    table = tmp_path / "results.csv"
    header = 'MRN,"Specimen\nsite",Dx,Result,Ward\n'
    table.write_text(f"{header}A-17,left back,Mole,Compound naevus,7\n")
    page.goto("/histology")
    choose = page.get_by_label("CSV or Excel file").set_input_files
    choose(table)
    expect(page.get_by_text("This file needs your help")).to_be_visible()
    check_page(page)

    rows = [
        "A-17,left back,Mole,Compound naevus,7",
        "A-18,chest,Mole,Melanoma?,7",
        "A-91,back,BCC,Nodular BCC,7",
    ]
    table.write_text(header + "\n".join(rows))
    os.utime(table, (0, 86400))
    press(page, "Import")
    expect(page.get_by_text("results.csv has changed since you chose it")).to_be_visible()
    choose(table)
    page.get_by_label("Dx").select_option("clinical_diagnosis")
    page.get_by_label("Result", exact=True).select_option("diagnosis")
    expect(page.get_by_text("Importing would record 1 result")).to_be_visible()
    expect(page.get_by_role("row", name="left back").locator("img")).to_be_visible()
    check_page(page)
    press(page, "Import")
    expect(page.get_by_text("0 of 3 rows written")).to_be_visible()
    may_write.set()
    expect(page.get_by_text("Recorded 1 result.")).to_be_visible()

    choose(table)
    press(page, "Import")
    expect(page.get_by_role("columnheader", name="What happened")).to_be_visible()
    expect(page.get_by_text("The file holds nothing new")).to_be_visible()

    page.goto("/home")
    expect(page.get_by_text("2 are or may be cancer")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="A-91").click()
    page.get_by_label("Find another patient").fill("a-19")
    press(page, "Find")
    page.get_by_role("radio", name="A-19").check()
    check_page(page)
    press(page, "Record the result")
    expect(page.get_by_text("The laboratory wrote: Nodular BCC")).to_be_visible()

    page.goto("/histology/unmatched")
    check_page(page)
    page.goto(f"/cases/{doubted}")
    page.get_by_role("link", name="chest: Melanoma?").click()
    page.get_by_label("Diagnosis", exact=True).select_option("mel")
    press(page, "Record the result")
    expect(page.get_by_text("The result is recorded.")).to_be_visible()
    page.goto("/histology/unmatched?remembered=true")
    expect(page.get_by_role("row", name="Melanoma?")).to_be_visible()
