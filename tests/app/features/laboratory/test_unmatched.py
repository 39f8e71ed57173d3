"""Columns, rows and wordings that need a person."""

import pytest
from sqlalchemy import select

from app.features.laboratory.models import LaboratoryRow
from tests.app.features.laboratory.sending import UNMATCHED, act, keep, problems, recorded, send, waiting
from tests.samples import all_pages

HEADER = "MRN,Site,Diagnosis,Comment\n"
ODD = "Naevus of Cockarde pattern"
on_sqlite = pytest.mark.parametrize("database_url", [None])


def test_good_rows_go_in_only_on_request_and_the_rest_wait_with_cancers_first(client, api, add):
    good, doubtful, misnamed = (add(patient=f"P{number}", site="trunk") for number in (1, 2, 3))
    table = f"{HEADER}P1,back,BCC\nP8,back,Naevus\nP2,back,Melanoma?\nP33,back,SCC\nP1,somewhere odd,Melanoma"
    assert len(problems(send(client, table))) == 5
    preview = send(client, table, path="import/preview").json()
    assert (preview["recorded"], len(preview["unmatched"]), waiting(client), recorded(client)) == (
        1,
        4,
        [],
        {},
    )

    keep(client, table)
    assert recorded(client) == {good: "bcc"}
    scc, melanoma, doubt, nevus = waiting(client, limit=3)
    assert [each["gravity"] for each in (melanoma, doubt, nevus)] == ["cancer", "may_be_cancer", "other"]
    assert client.get(f"{UNMATCHED}/count").json() == {"waiting": 4, "cancers": 3}
    assert "unmatched results" in problems(send(client, table))["row 3"]

    assert "case_id" in problems(act(client, scc, "resolve"))
    assert act(client, scc, "resolve", case_id=misnamed).json()["status"] == "recorded"
    assert act(client, scc, "resolve", case_id=good).status_code == 409
    assert "diagnosis" in problems(act(client, doubt, "resolve"))
    act(client, doubt, "resolve", diagnosis="mel", breslow_mm=0.7, margins="involved")
    assert act(client, melanoma, "resolve", case_id=good).json()["code"] == "stale_histology"
    act(client, melanoma, "resolve", case_id=good, new_specimen=True)
    assert "reason" in problems(act(client, nevus, "dismiss", reason=" "))
    assert act(client, nevus, "dismiss", reason="Never photographed").json()["reason"] == "Never photographed"
    assert (recorded(client), waiting(client)) == ({good: "mel", doubtful: "mel", misnamed: "scc"}, [])
    assert client.get(f"/api/v1/cases/{doubtful}").json()["histology"]["wording"] == "Melanoma?"
    assert send(client, table).json()["recorded"] == 0

    act(client, nevus, "restore")
    assert [each["id"] for each in waiting(client)] == [nevus["id"]]
    trail = {event["action"] for event in all_pages(api("admin"), "/api/v1/audit")}
    assert {
        f"unmatched_result.{what}" for what in ("added", "listed", "diagnosed", "matched", "dismissed")
    } <= trail


@on_sqlite
def test_a_match_to_the_wrong_case_is_undone(client, desk, add):
    wrong, right = add(), add()
    (result,) = keep(client, f"{HEADER}P9,back,Melanoma")["unmatched"]
    act(client, result, "resolve", case_id=wrong)
    assert act(client, result, "restore").status_code == 409
    desk.do(wrong, "histology", amends=desk.get(wrong).json()["histology"]["id"], withdrawn=True)
    act(client, result, "restore").raise_for_status()
    act(client, result, "resolve", case_id=right)
    assert recorded(client) == {right: "mel"}


@on_sqlite
def test_a_row_held_back_in_the_preview_waits(client, add):
    add(patient="P1", site="trunk")
    keep(client, f"{HEADER}P1,back,Melanoma", hold=[2])
    assert (recorded(client), waiting(client)[0]["case_id"]) == ({}, None)


def test_an_answer_holds_for_its_wording_until_it_is_corrected(client, desk, add):
    cases = [add(patient=f"P{number}", site="trunk") for number in range(5)]
    first, _, lost = keep(client, f"{HEADER}P0,back,{ODD}\nP1,back,{ODD.upper()}.\nP9,back,{ODD}")[
        "unmatched"
    ]
    act(client, first, "resolve", diagnosis="nv")
    assert [(each["id"], each["diagnosis"]) for each in waiting(client)] == [(lost["id"], "nv")]
    later = keep(client, f"{HEADER}P2,back,{ODD}\nP3,back,{ODD},Melanoma at one edge")
    assert recorded(client) == dict.fromkeys(cases[:3], "nv")
    assert later["unmatched"][0]["gravity"] == "may_be_cancer"
    assert [each["wording"] for each in waiting(client, remembered=True)] == [ODD]
    desk.do(cases[0], "histology", amends=desk.get(cases[0]).json()["histology"]["id"], diagnosis="mel")
    assert keep(client, f"{HEADER}P4,back,{ODD}")["recorded"] == 0


@on_sqlite
@pytest.mark.parametrize(
    ("answered", "options", "later"),
    [
        (ODD, {"remember": False}, ODD),
        ("Naevus; melanoma not excluded", {}, "Naevus; melanoma not excluded"),
        ("See comment,Ordinary mole", {}, "See comment,Slides sent away"),
        ("Naevus,Melanoma at one edge", {}, "Naevus,Melanoma at one edge"),
        ("", {}, ""),
    ],
)
def test_an_answer_that_rests_on_more_than_the_wording_is_not_reused(client, add, answered, options, later):
    add(patient="P1", site="trunk"), add(patient="P2", site="trunk")
    (result,) = keep(client, f"{HEADER}P1,back,{answered}")["unmatched"]
    act(client, result, "resolve", diagnosis="nv", **options).raise_for_status()
    assert keep(client, f"{HEADER}P2,back,{later}")["recorded"] == 0


@on_sqlite
def test_a_depth_from_the_full_report_stays_with_its_patient_and_an_answer_can_be_forgotten(client, add):
    for number in range(3):
        add(patient=f"P{number}", site="trunk")
    (result,) = keep(client, f"{HEADER}P0,back,Probable melanoma")["unmatched"]
    act(client, result, "resolve", diagnosis="mel", breslow_mm=1.2, margins="clear")
    (row,) = send(client, f"{HEADER}P1,back,Probable melanoma").json()["rows"]
    assert (row["diagnosis"], row["breslow_mm"], row["margins"]) == ("mel", None, None)
    client.delete(f"{UNMATCHED}/{result['id']}/answer")
    assert send(client, f"{HEADER}P2,back,Probable melanoma").status_code == 422


@on_sqlite
def test_a_key_limited_to_its_own_cases_teaches_the_clinic_nothing(client, api, add):
    add(patient="P1", site="trunk")
    limited, table = api(own_cases_only=True), f"Ref,Site,Diagnosis\nP1,back,{ODD}"
    (result,) = keep(limited, table, columns={"Ref": "patient_identifier"})["unmatched"]
    act(limited, result, "resolve", diagnosis="nv").raise_for_status()
    assert "file" in problems(send(client, table))
    assert "needs a person" in problems(send(client, table, {"Ref": "patient_identifier"}))["row 2"]


def test_a_question_about_columns_is_answered_once_for_those_headings(client, add):
    first, second = add(patient="P1", site="trunk"), add(patient="P2", site="trunk")
    header = "MRN,Site,Dx,Result,Ward\n"
    table = f"{header}P1,back,Nevus,Melanoma,7"
    assert send(client, table, keep_unmatched=True).json()["code"] == "bad_table"
    shown = send(client, table, path="import/preview").json()["columns"]["items"]
    assert [(each["read_as"], each["might_be"]) for each in shown[1:]] == [
        ("site", None),
        (None, "diagnosis"),
        (None, "diagnosis"),
        (None, None),
    ]
    for wrong in ({"Reslt": "diagnosis"}, {"Result": "dx"}, ["Result"]):
        assert "columns" in problems(send(client, table, wrong))
    choices = {"result": "diagnosis", "Dx": "clinical_diagnosis"}
    send(client, table, choices, dry_run=True).raise_for_status()
    assert send(client, table).status_code == 422
    send(client, table, choices)
    send(client, f"{header}P2,back,Melanoma,Nevus,7")
    assert recorded(client) == {first: "mel", second: "nv"}


@on_sqlite
def test_correcting_the_columns_replaces_the_rows_that_they_left_waiting(client, add):
    case_id, table = add(patient="P1", site="trunk"), "Hospital No,Ours,Site,Diagnosis\n77,P1,back,Melanoma"
    keep(client, table)
    keep(client, table, columns={"Ours": "patient_identifier", "Hospital No": "leave_out"})
    assert (recorded(client), waiting(client)) == ({case_id: "mel"}, [])


def test_erasing_a_patient_erases_every_row_that_names_them(client, api, clinic, desk, add):
    case_id = add(patient="P1", issuer="Elsewhere", site="trunk", external_id="V1")
    add(patient="P1", issuer="Elsewhere", site="head_neck")
    rows = [
        "p1,,nose,BCC",
        "P1,,calf,SCC",
        "P1,,odd place,SCC",
        ",V1,,Melanoma?",
        ",V1,calf,SCC",
        "P2,,back,BCC",
    ]
    keep(client, "\n".join(["MRN,External ID,Site,Diagnosis", *rows]))
    patient_id = desk.get(case_id).json()["patient"]["id"]
    api("admin").post(
        f"/api/v1/patients/{patient_id}/erasure", json={"confirmation": "P1"}
    ).raise_for_status()
    with clinic.db.read() as session:
        assert [row.said.patient for row in session.scalars(select(LaboratoryRow))] == ["P2"]


@on_sqlite
def test_a_waiting_cancer_is_on_the_home_page_and_the_patients_cases(client, browser_client, add):
    case_id, pages = add("likely_benign", patient="P1", site="trunk"), browser_client()
    assert "Nothing needs you now" in pages.get("/home").text
    keep(client, f"{HEADER}p1,calf,Nodular melanoma")
    home = pages.get("/home?mine=true").text
    assert "1 is or may be cancer" in home and "Nothing needs you now" not in home
    assert "Nodular melanoma" in pages.get(f"/cases/{case_id}/unmatched").text
