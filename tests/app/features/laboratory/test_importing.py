import io
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from sqlalchemy import select, text

from app.chart.changes import changing
from app.features.laboratory import writing
from app.platform.errors import Unavailable
from app.platform.outbox.models import Delivery
from tests.app.features.laboratory.sending import ago, problems, recorded, send


def test_rows_find_their_cases_and_a_second_import_adds_nothing(client, add):
    by_id, by_external_id = add("likely_benign"), add(external_id="V-2")
    left, _ = (add(patient="P1", site="upper_extremity", side=side) for side in ("left", "right"))
    by_day, _ = (add(patient="P2", days_ago=days) for days in (30, 10))
    first_visit = add(patient="P3", days_ago=90)
    before_biopsy, _ = (add(follows=first_visit, days_ago=days) for days in (20, 2))
    table = f"""Results for March

Case ID;External ID;MRN;Site;Case date;Biopsy date;Histology;Comment
{by_id.upper()};;;somewhere;;;Melanoma in situ;=Clear margins
;V-2;;;;;nodular BCC
;;P1;L forearm;;;Seborrhoeic keratosis

;;P2;;{ago(30)};;other benign
;;P3;;;{ago(15):%d %b %Y};SCC
;V-2;;;;;BCC
"""
    assert send(client, table, dry_run=True).json()["recorded"] == 5
    assert recorded(client) == {}
    report = send(client, table).json()
    assert (report["recorded"], report["missed_cancers"]) == (5, [by_id])
    expected = {
        by_id: "mel",
        by_external_id: "bcc",
        left: "bkl",
        by_day: "other_benign",
        before_biopsy: "scc",
    }
    assert recorded(client) == expected
    for amend in (False, True):
        assert {row["effect"] for row in send(client, table, amend=amend).json()["rows"]} == {
            "already_recorded"
        }


def test_every_doubtful_row_is_named_and_nothing_is_imported(client, add):
    good = add(patient="P0")
    add(patient="P1", site="trunk"), add(patient="P1")
    add(patient="P2", site="trunk"), add(patient="P2", issuer="Elsewhere", site="head_neck")
    add(patient="P3", site="trunk", side="left", days_ago=5)
    rows = {
        f"{good},,,,mel": "Row 3 gives the same case another result",
        f"{good},,,,nv": "Row 2 gives the same case another result",
        f"{good},P3,,,mel": "do not belong together",
        ",P1,back,,bcc": "2 cases fit",
        ",P2,back,,bcc": "Several patients",
        ",P3,,,bcc": "A patient alone",
        ",P3,nose,,bcc": "at this site",
        ",P3,right flank,,bcc": "at this site",
        f",P3,back,{ago(9)},bcc": "No case fits the date",
        ",P3,back,01/02/2024,bcc": "day first or month first",
        ",P9,back,,bcc": "No case has this patient",
        ",,back,,bcc": "no case id",
        "17,,,,bcc": "is not a case id",
        ",P3,back,,no melanoma": "names no diagnosis",
        ",P3,back,,other": "needs a person",
        ",P3,back,,": "no diagnosis",
        ",P\0003,back,,bcc": "NUL",
    }
    found = problems(send(client, "\n".join(["case_id,patient_id,site,date,diagnosis", *rows])))
    expected = {f"row {line}": words for line, words in enumerate(rows.values(), 2)}
    assert found.pop("file") == "Nothing was imported: 17 rows have problems."
    assert list(found) == list(expected)
    assert {row: found[row] for row, words in expected.items() if words not in found[row]} == {}
    assert recorded(client) == {}


def test_a_result_is_replaced_only_on_request_and_an_old_file_does_not_undo_that(client, add):
    case_id = add()
    first, corrected = (f"case_id,diagnosis\n{case_id},{diagnosis}" for diagnosis in ("nv", "mel"))
    send(client, first)
    assert "another diagnosis" in problems(send(client, corrected))["row 2"]
    assert send(client, corrected, amend=True).json()["rows"][0]["effect"] == "amended"
    assert send(client, first).json()["rows"][0]["effect"] == "corrected_since"
    assert send(client, first, amend=True, hold=[2]).json()["rows"][0]["effect"] == "corrected_since"
    assert recorded(client) == {case_id: "mel"}


def test_two_visits_of_one_lesion_can_each_get_a_result(client, add):
    punch = add(days_ago=30)
    excision = add(follows=punch)
    assert send(client, f"case_id,diagnosis\n{punch},akiec\n{excision},scc").json()["recorded"] == 2
    assert recorded(client) == {punch: "akiec", excision: "scc"}


def test_a_workbook_with_numbers_and_dates(client, add):
    case_id, book, file = add(patient="4417", days_ago=9), Workbook(), io.BytesIO()
    book.active.append(["Patient ID", "Report date", "Diagnosis"])
    book.active.append([4417, ago(2), "Bowen's disease"])
    book.save(file)
    send(client, file.getvalue())
    result = client.get(f"/api/v1/cases/{case_id}").json()["histology"]
    assert (result["diagnosis"], result["reported_on"]) == ("akiec", str(ago(2)))


def test_the_same_file_sent_twice_at_once_is_recorded_once(client, add):
    table = "case_id,diagnosis\n" + "".join(f"{add()},bcc\n" for _ in range(3))
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: send(client, table).json()["recorded"], range(2))) == [0, 3]


def test_a_key_limited_to_its_own_cases_finds_no_others(api, add):
    case_id = add(patient="P1", site="trunk", external_id="V1")
    table = f"case_id,external_id,patient_id,site,diagnosis\n{case_id},,,,nv\n,V1,,,nv\n,,P1,back,nv"
    found = problems(send(api(own_cases_only=True), table))
    assert all(found[f"row {line}"].startswith("No case has this") for line in (2, 3, 4))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "empty"),
        ("case_id,outcome\n1,2", '"diagnosis"'),
        ("name,diagnosis\nA,nv", '"patient_identifier"'),
        ("case_id,diagnosis\n", "no results"),
        pytest.param("case_id,diagnosis\n" + "1,nv\n" * 20_001, "more than 20,000", id="too long"),
    ],
    ids=range(5),
)
def test_an_unusable_file_is_refused_with_its_cause(client, table, cause):
    assert cause in problems(send(client, table))["file"]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(max_size=12) | st.sampled_from(["nv", "0001-01-01", "back"]), min_size=6, max_size=6))
def test_any_cells_get_a_refusal_and_never_a_crash(client, cells):
    table = "patient_id,external_id,site,date,report_date,diagnosis\n" + ",".join(cells)
    assert send(client, table).status_code == 422


def all_nevi(cases):
    return "case_id,diagnosis\n" + "".join(f"{case},nv\n" for case in cases)


def before_second_write(monkeypatch, happen):
    """Each row gets a transaction of its own."""
    write, writes = writing.Writer._record, iter([None, happen])

    def interrupted(*arguments, **options):
        if event := next(writes, None):
            event()
        return write(*arguments, **options)

    monkeypatch.setattr(writing, "_WRITTEN_AT_A_TIME", 1)
    monkeypatch.setattr(writing.Writer, "_record", interrupted)


def test_an_import_that_was_cut_short_is_finished_by_the_same_file(client, add, monkeypatch):
    def outage():
        raise Unavailable("The database went away.")

    cases = [add() for _ in range(3)]
    before_second_write(monkeypatch, outage)
    assert send(client, all_nevi(cases)).status_code == 503
    assert list(recorded(client)) == cases[:1]
    assert send(client, all_nevi(cases)).json()["recorded"] == 2
    assert recorded(client) == dict.fromkeys(cases, "nv")


def test_an_import_tells_its_caller_how_far_it_has_got(client, api, add, monkeypatch):
    path, seen = "/api/v1/histology/import/progress", []
    before_second_write(monkeypatch, lambda: seen.extend(each.get(path).json() for each in (client, api())))
    send(client, all_nevi([add() for _ in range(3)]))
    assert [*seen, client.get(path).json()] == [{"done": 1, "total": 3}, None, None]


def test_an_imported_result_changes_its_case_as_one_entered_by_hand_does(client, api, desk, clinic, add):
    api("admin").post("/api/v1/webhooks", json={"url": "https://ehr.example/hook"}).raise_for_status()
    imported, by_hand = (add("likely_benign", patient="P1") for _ in range(2))
    send(client, f"case_id,diagnosis\n{imported},mel")
    desk.do(by_hand, "histology", diagnosis="mel")
    assert desk.get(imported).json()["standing"] == desk.get(by_hand).json()["standing"]
    assert desk.lists_holding(imported) == ["cancers"]
    with clinic.db.read() as session:
        told = session.scalars(select(Delivery.case_id).filter_by(type="case.changed"))
        assert sorted(map(str, told)) == sorted([imported, by_hand])


def test_a_result_recorded_during_an_import_stands_and_is_named(client, add, monkeypatch):
    cases = [add() for _ in range(3)]
    path = f"/api/v1/cases/{cases[1]}/histology"
    before_second_write(monkeypatch, lambda: client.post(path, json={"diagnosis": "mel"}))
    refused = problems(send(client, all_nevi(cases)))
    assert "The other rows were recorded" in refused["file"]
    assert "another diagnosis" in refused["row 3"]
    assert recorded(client) == dict.fromkeys(cases, "nv") | {cases[1]: "mel"}


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_an_import_that_waits_for_a_chart_does_not_hold_up_its_holder(client, clinic, add, monkeypatch):
    first, visit = add(), add()
    other_visit = UUID(add(follows=visit))
    begun, record = threading.Event(), writing.Writer._record
    monkeypatch.setattr(
        writing.Writer, "_record", lambda *given, **named: (begun.set(), record(*given, **named))[1]
    )
    with ThreadPoolExecutor(1) as pool, changing(clinic, client.actor, other_visit) as (change, state):
        change.session.execute(text("SET LOCAL lock_timeout = '20s'"))
        response = pool.submit(send, client, f"case_id,diagnosis\n{first},nv\n{visit},mel\n")
        assert begun.wait(20)
        change.record(state.case, "case.answer_seen")
    assert response.result().status_code == 200
    assert recorded(client) == {first: "nv", visit: "mel"}


@pytest.mark.parametrize("place", ["left forearm,,right,", "forearm,,right,L", "forearm,thigh,right,"])
def test_columns_that_contradict_each_other_on_the_place_name_no_lesion(client, add, place):
    _, right = (add(patient="P1", site="upper_extremity", side=side) for side in ("left", "right"))
    header = "mrn,diagnosis,site,body_site,side,laterality"
    assert "contradicts" in problems(send(client, f"{header}\nP1,bcc,{place}"))["row 2"]
    assert send(client, f"{header}\nP1,bcc,,arm,,R").is_success
    assert recorded(client) == {right: "bcc"}
