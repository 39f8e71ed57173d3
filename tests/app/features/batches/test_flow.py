"""Checking a batch before it runs, and sending it again."""

import pytest

from tests.app.features.batches.sending import files_of, finish, new_batch, post_batch, results_of, zipped
from tests.samples import all_pages, picture


@pytest.fixture
def client(api):
    return api()


def run(clinic, client, files, table):
    finish(clinic, batch := new_batch(client, files, table))
    return client.get(f"/api/v1/batches/{batch['id']}").json()


def preview(client, table, files=(), **form):
    parts = [*(("files", file) for file in dict(files).items()), ("metadata", ("table.csv", table))]
    return client.post("/api/v1/batches/preview", files=parts, data=form).raise_for_status().json()


def test_the_same_image_under_the_same_patient_is_skipped_and_reported(clinic, client):
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg", "d.jpg"), picture(1))
    table = "file,mrn,site\na,P1,back\nb,p1,back\nc,P2,back\nd,-1,back"
    assert [file["name"] for file in preview(client, table, files)["files"] if file["skipped"]] == ["b.jpg"]
    first = run(clinic, client, files, table)
    assert (first["assessed"], first["skipped"], first["total"], sum(first["outcomes"].values())) == (
        3,
        1,
        4,
        3,
    )
    case_id = files_of(client, first)["a.jpg"]["case"]["id"]

    again = run(clinic, client, {"x.jpg": picture(1), "y.jpg": picture(1)}, "file,mrn,site\nx,P1,\ny,P1,sole")
    same, corrected = results_of(client, again)
    assert (same["status"], same["case_id"]) == ("skipped", case_id) and "already filed" in same["error"]
    assert (corrected["status"], corrected["case_id"]) == ("failed", case_id) and "another site" in corrected[
        "error"
    ]
    assert len(all_pages(client, "/api/v1/cases")) == 3


@pytest.mark.parametrize("database_url", [None])
def test_a_limited_key_is_not_told_of_an_image_in_another_case(clinic, client, api):
    sent = {"a.jpg": picture(1)}, "file,mrn\na,P1"
    run(clinic, client, *sent)
    assert run(clinic, api(own_cases_only=True), *sent)["assessed"] == 1


@pytest.mark.parametrize("database_url", [None])
def test_a_column_that_may_name_patients_is_asked_about_and_the_answer_is_remembered(clinic, client):
    files, table = {"a.jpg": picture(1)}, "file,Subject ID\na,S1"
    asked = preview(client, table)
    assert asked["columns"]["items"][1]["might_be"] == "patient_identifier"
    assert "no patient column" in asked["warnings"][0]
    assert post_batch(client, files, table).json()["code"] == "bad_table"
    answer = {"columns": '{"Subject ID": "patient_identifier"}'}
    assert preview(client, table, **answer)["files"][0]["new"]["patient"]["identifier"] == "S1"
    post_batch(client, files, table, data=answer).raise_for_status()
    later = run(clinic, client, {"b.jpg": picture(2)}, "Subject ID,file\nS2,b")
    assert files_of(client, later)["b.jpg"]["case"]["patient"]["identifier"] == "S2"


@pytest.mark.parametrize("database_url", [None])
def test_an_unseen_table_with_no_patient_column_halts_the_page_once(browser_client, client):
    pages, files = (
        browser_client(),
        {"files": ("all.zip", zipped({"a.jpg": picture(1), "t.csv": "file,age\na,60"}))},
    )
    assert "no patient column" in pages.post("/batches", files=files).text
    assert all_pages(client, "/api/v1/batches") == []
    assert pages.post("/batches", files=files, data={"column:age": "age"}).status_code == 303
    assert all_pages(client, "/api/v1/batches")[0]["has_patient_column"] is False


@pytest.mark.parametrize("database_url", [None])
def test_a_name_and_birth_date_reach_the_record_and_are_checked_against_it(clinic, client):
    rows = ["a,P1,Ann,Lee,1960-02-01,2020-03-01,", "b,P1,Ann,Lee,1971-02-01,,", "c,P2,,,1960-02-01,,12"]
    table = "\n".join(["file,mrn,forename,surname,dob,photo_date,age", *rows])
    files = files_of(
        client, run(clinic, client, {f"{name}.jpg": picture(ord(name)) for name in "abc"}, table)
    )
    patient = files["a.jpg"]["case"]["patient"]
    assert (patient["name"], patient["birth_date"], patient["age"]) == ("Ann Lee", "1960-02-01", 60)
    assert "another patient" in files["b.jpg"]["error"]
    assert files["c.jpg"]["case"]["patient"]["age"] == 12
