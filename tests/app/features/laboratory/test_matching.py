"""Which case a row goes to, and that no row goes in twice."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.app.features.laboratory.sending import act, ago, keep, problems, recorded, send, waiting
from tests.samples import new_case

HEADER = "Hospital No,Specimen site,Report date,Diagnosis\n"


@pytest.fixture
def database_url():
    return None


def test_labels_tell_lesions_apart_and_identifiers_match_in_any_case(client, add):
    back, chest = (add(patient="Ab-1", site="trunk", label=label) for label in ("Left back", "Left chest"))
    shoulder = add(patient="Ab-2", site="upper_extremity")
    report = send(client, f"{HEADER}AB-1,L chest,,BCC\nab-1,left scapula,,Naevus\naB-2,shoulder,,SCC").json()
    assert recorded(client) == {back: "nv", chest: "bcc", shoulder: "scc"}
    assert [report["rows"][0][name] for name in ("site_in_file", "label")] == ["L chest", "Left chest"]


@pytest.mark.parametrize(
    ("lesion", "site"),
    [
        ({"site": "head_neck"}, "calf"),
        ({"site": "trunk", "label": "Left back"}, "left chest"),
        ({"site": "trunk", "label": "Left back"}, "right back"),
        ({"label": "Nose"}, "back"),
    ],
)
def test_a_result_from_elsewhere_does_not_go_to_the_only_lesion(client, desk, add, lesion, site):
    desk.plan(add(patient="P1", **lesion), "biopsy")
    assert "at this site" in problems(send(client, f"{HEADER}P1,{site},{ago(0)},Melanoma"))["row 2"]


def test_a_result_goes_to_the_visit_and_the_lesion_that_await_it(client, desk, add):
    biopsied = add(patient="P1", site="trunk", days_ago=20)
    desk.plan(biopsied, "biopsy")
    add(follows=biopsied), add(patient="P1", site="trunk")
    send(client, f"{HEADER}P1,back,{ago(0)},Melanoma")
    assert recorded(client) == {biopsied: "mel"}


def test_a_wait_does_not_outweigh_a_better_fit_elsewhere(client, desk, add):
    desk.plan(add(patient="P1"), "biopsy")
    add(patient="P1", site="trunk", label="Back")
    assert "2 cases fit" in problems(send(client, f"{HEADER}P1,back,{ago(0)},Naevus"))["row 2"]


def test_a_re_excision_is_a_new_specimen_but_the_old_report_is_not(client, desk, add):
    case_id = add(patient="P1", site="trunk", days_ago=30)
    desk.do(case_id, "histology", diagnosis="bcc")
    desk.plan(case_id, "excise")
    assert "another" in problems(send(client, f"{HEADER}P1,back,{ago(9)},Nodular BCC"))["row 2"]
    assert "no date" in problems(send(client, f"{HEADER}P1,back,,Nodular BCC"))["row 2"]
    send(client, f'{HEADER}P1,back,{ago(0)},"BCC, completely excised"')
    case = desk.get(case_id).json()
    assert ([each["margins"] for each in case["specimens"]], case["awaits_specimen"]) == (
        [None, "clear"],
        False,
    )


def test_an_undated_row_in_another_file_may_be_the_awaited_specimen(client, desk, add):
    case_id, table = add(patient="P1", site="trunk"), f"{HEADER}P1,back,,BCC\n"
    send(client, table)
    desk.plan(case_id, "excise")
    assert send(client, table).json()["rows"][0]["effect"] == "already_recorded"
    for _ in range(2):
        keep(client, f"{table}\n")
    (result,) = waiting(client)
    assert act(client, result, "resolve", case_id=case_id).status_code == 409
    act(client, result, "resolve", case_id=case_id, new_specimen=True).raise_for_status()
    assert len(desk.get(case_id).json()["specimens"]) == 2


def test_a_depth_or_margin_that_the_record_lacks_is_not_passed_over(client, desk, add):
    case_id = add()
    desk.do(case_id, "histology", diagnosis="mel")
    table = f'case_id,diagnosis\n{case_id},"Melanoma, Breslow 2.1 mm, margins involved"'
    assert "depth, margin" in problems(send(client, table))["row 2"]
    send(client, table, amend=True)
    assert desk.get(case_id).json()["histology"]["breslow_mm"] == 2.1


def test_a_benign_row_does_not_go_in_beside_a_doubtful_one_for_the_same_case(client, add):
    add(patient="P1", site="trunk")
    report = keep(client, f"{HEADER}P1,back,,Naevus\nP1,back,,Melanoma?")
    assert (report["recorded"], len(waiting(client))) == (0, 2)


BETWEEN = {
    "follow-up": lambda desk, case: desk.case("likely_benign", follows=case["id"]),
    "second lesion": lambda desk, case: desk.case("suspicious", patient=case["who"], site="trunk"),
    "missing patient": lambda desk, case: desk.case("suspicious", patient=f"new-{case['who']}", site="trunk"),
    "plan": lambda desk, case: desk.plan(case["id"], "excise"),
    "move": lambda desk, case: desk.move(case["id"], patient={"identifier": f"moved-{case['who']}"}),
    "amendment": lambda desk, case: desk.post(
        case["id"], "histology", amends=case["result"], diagnosis="scc"
    ),
    "withdrawal": lambda desk, case: desk.post(
        case["id"], "histology", amends=case["result"], withdrawn=True
    ),
    "dismissal": lambda desk, case: act(desk.client, case["waits"], "dismiss", reason="Not ours"),
    "match": lambda desk, case: act(desk.client, case["waits"], "resolve", case_id=desk.case("suspicious")),
}


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    who=st.uuids(),
    dated=st.booleans(),
    events=st.lists(st.sampled_from(list(BETWEEN)), min_size=2, max_size=4),
)
def test_importing_again_adds_nothing_whatever_came_between(client, desk, add, who, dated, events):
    case_id = add(days_ago=9)
    who = f"{who}-{case_id}"
    desk.move(case_id, patient={"identifier": who}, label="Back")
    table = HEADER + "".join(
        f"{name},back,{ago(0) if dated else ''},Melanoma\n" for name in (who, f"new-{who}")
    )
    (waits,) = keep(client, table)["unmatched"]
    case = {"id": case_id, "who": who, "waits": waits, "result": desk.get(case_id).json()["histology"]["id"]}
    for event in events:
        BETWEEN[event](desk, case)
    before = client.get("/api/v1/histology/unmatched/count").json()
    assert keep(client, table)["recorded"] == 0
    assert client.get("/api/v1/histology/unmatched/count").json() == before


def test_a_file_saved_again_in_another_form_is_known(client, add):
    case_id = add(patient="P1", site="trunk", days_ago=9)
    keep(client, f"{HEADER}P1,back,{ago(2)},Melanoma\nP9,back,{ago(2)},BCC")
    add(follows=case_id, days_ago=3), add(patient="P1", site="trunk", days_ago=3)
    day = f"{ago(2):%d %b %Y}"
    again = keep(client, f"Dx;MRN;Site;Reported;Exported\nBCC;p9;Back;{day};1\nmelanoma;p1;Back;{day};2")
    assert ([row["effect"] for row in again["rows"]], len(waiting(client))) == (["already_recorded"], 1)


def test_any_identifier_finds_the_patient_and_another_name_or_birth_date_waits(client):
    nhs = {"identifier": "943 476", "issuer": "NHS"}
    patient = {
        "identifier": "P1",
        "other_identifiers": [nhs],
        "name": "Zoë O'Neill",
        "birth_date": "1960-02-01",
    }
    case = new_case(client, {"patient": patient, "lesion": {"site": "trunk"}})
    header = "NHS No,Surname,Forename,DOB,Site,Diagnosis\n943 476,"
    for other in ("Smith,Zoe,01/02/1960", "O'Neill,Zoe,1960-01-02"):
        assert "differs" in problems(send(client, f"{header}{other},back,BCC"))["row 2"]
    (row,) = send(client, f"{header}O'NEILL,Zoe,01/02/1960,back,BCC").json()["rows"]
    assert (row["case_id"], row["lesion_number"]) == (case["id"], 1)
