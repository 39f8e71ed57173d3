"""The right patient: names, birth dates, identifiers, history, consent and merges."""

import io
import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from app.chart.cases.intake import create_case
from app.chart.details import is_within, name_words
from app.chart.patients.identity import Scrutiny
from app.chart.rebuild import rebuild_charts
from app.chart.schemas.entries import NewCase
from app.platform.errors import Conflict
from app.platform.storage.tables import now
from tests.app.desk import Desk, in_days
from tests.scripted import picture_ending, scripted_picture

JANE = {"identifier": "A-1", "name": "Jane O'Neill", "birth_date": "1960-04-03"}


def born(years):
    return str(now().date() - timedelta(days=round(365.25 * years) + 30))


def send(client, patient, outcome="likely_benign", image=None, **case):
    body = {"case": json.dumps({"patient": patient, **case})}
    return client.post("/api/v1/cases", files={"image": image or picture_ending(outcome)}, data=body)


def add(client, patient, *args, **kwargs):
    response = send(client, patient, *args, **kwargs)
    assert response.status_code == 201, response.text
    return response.json()


def reread(client, case):
    return client.get(f"/api/v1/cases/{case['id']}").json()


def record(client, case):
    return client.get(f"/api/v1/patients/{case['patient']['id']}").json()


def correct(client, case, **fields):
    return client.patch(f"/api/v1/patients/{case['patient']['id']}", json=fields)


def found(client, **search):
    return [
        each["identifier"] for each in client.post("/api/v1/patients/search", json=search).json()["items"]
    ]


def merge(client, kept, duplicate):
    path = f"/api/v1/patients/{kept['patient']['id']}/merges"
    return client.post(path, json={"patient_id": duplicate["patient"]["id"]})


def unmerge(client, kept, duplicate):
    path = f"/api/v1/patients/{kept['patient']['id']}/merges/{duplicate['patient']['id']}"
    return client.delete(path).raise_for_status()


@pytest.fixture
def client(api):
    return api()


def test_age_comes_from_the_birth_date_and_lesions_are_numbered(client):
    adult = add(client, {"identifier": "A-1", "name": "Jane", "birth_date": born(66)})
    child = add(client, {"identifier": "B-1", "birth_date": born(9)})
    later = add(client, {"identifier": "b-1"})
    quick = add(client, {"birth_date": born(9)})
    assert (adult["patient"]["age"], adult["patient"]["name"]) == (66, "Jane")
    assert [case["standing"]["code"] for case in (adult, child, later, quick)] == [
        "likely_benign",
        *["uncertain"] * 3,
    ]
    assert [case["lesion"]["number"] for case in (adult, child, later, quick)] == [1, 1, 2, None]


def test_another_name_or_birth_date_is_refused_with_both_shown(client):
    first = add(client, JANE)
    refused = send(client, JANE | {"birth_date": "1995-04-03"})
    assert (refused.status_code, refused.json()["code"]) == (409, "record_mismatch")
    assert "3 Apr 1995" in refused.text
    assert "3 Apr 1960" in refused.text
    assert send(client, JANE | {"name": "John O'Neill"}).status_code == 409
    assert send(client, {"birth_date": "1995-04-03"}, lesion={"id": first["lesion"]["id"]}).status_code == 409
    assert add(client, JANE | {"name": "ONEILL, J."})["patient"]["name"] == "Jane O'Neill"
    assert len(record(client, first)["lesions"]) == 2


def test_a_woman_of_31_is_not_filed_under_a_man_of_84_without_a_word(clinic, client):
    add(client, {"identifier": "A-1", "age": 84, "sex": "male"})
    woman = {"identifier": "A-1", "age": 31, "sex": "female"}
    entered = {"image": picture_ending("likely_benign"), "new": NewCase(patient=woman)}
    with pytest.raises(Conflict, match=r"is 31, but the record has 84.*is female, but the record has male"):
        create_case(clinic, client.actor, **entered, scrutiny=Scrutiny.EVERYTHING)
    assert send(client, {"identifier": "A-1", "birth_date": born(31)}).status_code == 409
    sent = add(client, woman)
    assert [warning["code"] for warning in sent["warnings"]] == ["contradicts_record"]


@pytest.mark.parametrize(
    "patient",
    [
        {"identifier": "A-1", "birth_date": born(9), "age": 66},
        {"identifier": "A-1", "birth_date": in_days(3)},
        {"name": "Jane"},
    ],
)
def test_an_entry_at_odds_with_itself_is_refused(client, patient):
    assert send(client, patient).status_code == 422


def test_every_case_follows_a_corrected_birth_date(clinic, client):
    first, second = add(client, {"identifier": "A-1"}), add(client, {"identifier": "A-1"})
    stale = record(client, first)["version"]
    correct(client, first, birth_date=born(9)).raise_for_status()
    assert client.get("/api/v1/cases?standing=likely_benign").json()["items"] == []
    assert correct(client, first, birth_date=born(90), version=stale).status_code == 409
    correct(client, first, birth_date=born(39), identifier="A-2").raise_for_status()
    assert [reread(client, case)["standing"]["code"] for case in (first, second)] == ["likely_benign"] * 2
    assert (found(client, text="a-"), rebuild_charts(clinic)) == (["A-2"], (2, 0))
    assert [each["said"] for each in record(client, first)["statements"]] == [
        {"birth_date": born(39)},
        {"birth_date": born(9)},
    ]


def test_a_correction_that_a_case_would_overrule_is_refused(client):
    case = add(client, {"identifier": "A-1", "fitzpatrick": 5})
    assert correct(client, case, fitzpatrick=2).status_code == 409


def test_what_came_with_a_case_leaves_with_it(clinic, client):
    own = add(client, {"identifier": "A-1"})
    stray = add(client, {"identifier": "A-1", "name": "Tim Small", "birth_date": born(9)})
    assert reread(client, own)["standing"]["code"] == "uncertain"
    moved = Desk(clinic, client).move(stray["id"], patient={"identifier": "A-11"})
    assert (moved["standing"]["code"], moved["lesion"]["number"]) == ("uncertain", 1)
    assert reread(client, own)["standing"]["code"] == "likely_benign"
    assert (record(client, own)["name"], found(client, text="tim")) == (None, [])


def test_a_move_to_a_patient_who_differs_must_be_confirmed(client, browser_client):
    add(client, JANE | {"sex": "female"})
    child, man = add(client, {"identifier": "B-2", "birth_date": born(9)}), add(client, {"sex": "male"})
    path, to_jane = f"/api/v1/cases/{child['id']}/filing", {"patient": {"identifier": "A-1"}}
    assert client.put(path, json=to_jane).json()["code"] == "profile_mismatch"
    assert client.put(path, json=to_jane | {"confirmed": True}).json()["patient"]["name"] == JANE["name"]
    page, form = browser_client(), {"patient.identifier": "A-1"}
    stopped = page.post(f"/cases/{man['id']}/filing", data=form, headers={"HX-Request": "true"})
    assert (stopped.status_code, 'name="confirmed"' in stopped.text) == (409, True)
    assert page.post(f"/cases/{man['id']}/filing", data=form | {"confirmed": "true"}).status_code == 303


def test_search_takes_any_identifier_name_or_birth_date(client):
    add(client, JANE | {"other_identifiers": [{"identifier": "943 476", "issuer": "NHS"}]})
    add(client, {"identifier": "B-2", "name": "Zoë Jansen", "birth_date": "1971-11-20"})
    for text in ("a-", "943", "oneill", "O'NEILL, ja", "3 April 1960", "03/04/1960", "jane 1960-04-03"):
        assert found(client, text=text) == ["A-1"], text
    assert found(client, text="jan") == ["A-1", "B-2"]
    assert found(client, name="zoe", birth_date="1971-11-20") == ["B-2"]
    assert found(client, text="zoe oneill") == []
    assert add(client, {"identifier": "943 476", "issuer": "NHS"})["lesion"]["number"] == 2


def test_further_identifiers_come_and_go(client):
    jane, other = add(client, JANE), add(client, {"identifier": "B-2"})
    path = f"/api/v1/patients/{jane['patient']['id']}/identifiers"
    assert client.post(path, json={"identifier": "b-2"}).json()["code"] == "identifier_taken"
    both = JANE | {"other_identifiers": [{"identifier": "B-2"}]}
    assert send(client, both).json()["code"] == "identifiers_conflict"
    (added,) = client.post(path, json={"identifier": "C-3"}).json()["other_identifiers"]
    add(client, {"identifier": "C-3", "immunosuppressed": True})
    assert client.delete(f"{path}/{added['id']}").json()["immunosuppressed"]
    assert (len(record(client, jane)["lesions"]), len(record(client, other)["lesions"])) == (2, 1)
    assert found(client, text="c-3") == []


def test_a_merge_and_its_undoing(clinic, client):
    kept = add(client, {"identifier": "13", "name": "Timothy Small"})
    duplicate = add(
        client, {"identifier": "0013", "name": "Tim Small", "birth_date": born(9)}, image=scripted_picture(1)
    )
    suggested = client.get(f"/api/v1/patients/{kept['patient']['id']}/duplicates").json()
    assert [each["identifier"] for each in suggested] == ["0013"]

    assert merge(client, kept, duplicate).json()["name"] == "Timothy Small"
    since = add(client, {"identifier": "0013"}, image=scripted_picture(2))
    assert [reread(client, case)["lesion"]["number"] for case in (kept, duplicate, since)] == [1, 2, 3]
    assert reread(client, kept)["standing"]["code"] == "uncertain"
    assert record(client, duplicate)["id"] == kept["patient"]["id"]
    assert len(client.get("/api/v1/patients").json()["items"]) == 1

    unmerge(client, kept, duplicate)
    after = [reread(client, case) for case in (kept, duplicate, since)]
    assert [
        (case["patient"]["identifier"], case["lesion"]["number"], case["standing"]["code"]) for case in after
    ] == [
        ("13", 1, "likely_benign"),
        ("0013", 1, "uncertain"),
        ("0013", 2, "uncertain"),
    ]
    assert (record(client, kept)["birth_date"], record(client, duplicate)["name"]) == (None, "Tim Small")
    assert rebuild_charts(clinic) == (3, 0)


def test_undoing_a_merge_keeps_the_merges_before_it(client):
    a, b, c = (add(client, {"identifier": name}) for name in "abc")
    merge(client, b, a).raise_for_status()
    merge(client, c, b).raise_for_status()
    assert reread(client, a)["patient"]["identifier"] == "c"
    unmerge(client, c, b)
    assert [reread(client, case)["patient"]["identifier"] for case in (a, b, c)] == ["b", "b", "c"]
    unmerge(client, b, a)
    assert [
        (reread(client, case)["patient"]["identifier"], reread(client, case)["lesion"]["number"])
        for case in (a, b)
    ] == [("a", 1), ("b", 1)]


def test_records_with_different_birth_dates_are_not_merged(client):
    jane, other = add(client, JANE), add(client, {"identifier": "B-2", "birth_date": "1971-11-20"})
    assert merge(client, jane, other).status_code == 409
    assert merge(client, jane, jane).status_code == 422


def test_erasure_takes_every_name_and_identifier(clinic, api):
    admin = api("admin")
    kept, duplicate = add(admin, JANE), add(admin, {"identifier": "Z-77", "name": "Jane Maidenname"})
    merge(admin, kept, duplicate).raise_for_status()
    admin.post(
        f"/api/v1/patients/{kept['patient']['id']}/erasure", json={"confirmation": "A-1"}
    ).raise_for_status()
    with clinic.db.look_up() as connection:
        for table in ("patients", "patient_statements", "name_words"):
            assert connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() == 0


def test_a_narrowed_key_is_protected_by_the_record_and_told_nothing_of_it(client, api):
    first = add(client, JANE | {"birth_date": born(9), "immunosuppressed": True})
    narrowed = api(own_cases_only=True)
    assert found(narrowed, text="jane") == []
    case = add(narrowed, {"identifier": "A-1"})
    refused = send(narrowed, {"identifier": "A-1", "birth_date": "1960-01-02", "name": "Nobody"})
    assert (case["standing"]["code"], refused.status_code) == ("uncertain", 409)
    told = json.dumps([case, refused.json(), record(narrowed, case)])
    assert not any(
        secret in told for secret in ("Neill", born(9), f" {born(9)[:4]}", '"immunosuppressed": true')
    )
    assert found(narrowed, text="jane") == []
    assert correct(narrowed, first, name="Nobody").status_code == 403


@pytest.mark.parametrize("fact", ["immunosuppressed", "earlier_melanoma"])
def test_history_raises_the_urgency_of_a_referral(client, fact):
    waiting = add(client, {"identifier": "A-1"}, question="Is this all right?")
    benign = add(client, {"identifier": "A-1", fact: True})
    assert (waiting["urgency"], benign["urgency"], benign["standing"]["code"]) == (
        "routine",
        "routine",
        "likely_benign",
    )
    assert reread(client, waiting)["referral"]["urgency"] == "soon"


def test_a_requested_urgency_and_the_lesion_history_are_kept(client):
    lesion = {"duration": "weeks", "symptoms": ["itching"]}
    case = add(client, {}, "uncertain", lesion=lesion, requested_urgency="urgent", order_number="O-1")
    assert (case["referral"]["urgency"], case["order_number"]) == ("urgent", "O-1")
    assert case["lesion"].items() >= lesion.items()
    corrected = client.put(f"/api/v1/cases/{case['id']}/lesion-history", json={"duration": "years"}).json()
    assert (corrected["lesion"]["duration"], corrected["lesion"]["symptoms"]) == ("years", [])


def test_no_photo_is_stored_against_the_patients_wish(client):
    case = add(client, JANE)
    correct(client, case, consents_to_photography=False).raise_for_status()
    retake = client.post(f"/api/v1/cases/{case['id']}/retake", files={"image": scripted_picture(1)})
    assert (send(client, JANE).json()["code"], retake.json()["code"]) == ("no_consent", "no_consent")
    assert add(client, JANE | {"consents_to_photography": True})["patient"]["consents_to_photography"]


def test_an_old_photo_keeps_its_date_and_meets_no_recall(clinic, client):
    first = add(client, {"identifier": "A-1", "birth_date": born(21)})
    Desk(clinic, client).plan(first["id"], "monitor", recall_on=in_days(0))
    exif, old = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = born(6).replace("-", ":") + " 10:00:00"
    Image.open(io.BytesIO(picture_ending("likely_benign"))).save(old, "JPEG", exif=exif)
    case = add(client, {}, image=old.getvalue(), lesion={"id": first["lesion"]["id"]})
    assert (case["images"][0]["taken_on"], first["images"][0]["taken_on"]) == (born(6), None)
    assert (case["patient"]["age"] in (14, 15), case["standing"]["code"]) == (True, "uncertain")
    assert reread(client, first)["recall_on"] == in_days(0)


def test_the_most_worrying_view_decides(clinic, client):
    desk, case = Desk(clinic, client), add(client, JANE, "suspicious")
    worst = case["image_id"]
    both = client.post(
        f"/api/v1/cases/{case['id']}/views", files={"image": picture_ending("likely_benign")}
    ).json()
    assert (both["image_id"], both["assessment"]["outcome"], len(both["view_ids"])) == (
        worst,
        "suspicious",
        2,
    )
    changed = desk.do(case["id"], "assessments", lesion={"site": "palm_sole"})
    assert (changed["image_id"], len(changed["earlier_assessments"])) == (worst, 3)
    left = desk.withdraw(case["id"], worst)
    assert (left["standing"]["code"], left["view_ids"]) == ("uncertain", both["view_ids"][1:])


@given(
    st.lists(st.text(st.characters(categories=["Lu", "Ll"], max_codepoint=0x17F), min_size=2), min_size=1),
    st.randoms(),
)
def test_a_name_is_the_same_in_any_order(words, random):
    shuffled = random.sample(words, len(words))
    assert name_words(" ".join(words)) == name_words(", ".join(shuffled))
    assert is_within(shuffled[0], " ".join(words))
