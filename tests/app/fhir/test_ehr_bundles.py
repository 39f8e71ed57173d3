"""Bundles as EHRs send them."""

import pytest

from app.fhir.terminology import SNOMED
from tests.app.fhir.checks import (
    PATIENT_URL,
    bundle_of,
    coded,
    found,
    media,
    observation,
    patient,
    read,
    requesting,
    submit,
    valid,
)
from tests.app.fhir.test_submission import case_from
from tests.samples import new_case, picture

MRN = "urn:oid:1.2.3"
SQLITE_ONLY = pytest.mark.parametrize("database_url", [None])
ORDER = {"resourceType": "ServiceRequest", "status": "active", "intent": "order"}


@pytest.fixture
def client(api):
    return api()


@pytest.fixture
def child(client):
    return new_case(client, {"patient": {"identifier": "7", "issuer": MRN, "age": 9}})["patient"]


def remarks(answer):
    outcomes = (entry["response"].get("outcome", {"issue": []}) for entry in answer["entry"])
    return [
        [(each["severity"], each["details"]["text"]) for each in outcome["issue"]] for outcome in outcomes
    ]


def test_every_way_of_naming_a_known_child_finds_them(client, child, image_ending):
    photo = media(image_ending("likely_benign"))
    for number, bundle in enumerate(
        [
            requesting(bundle_of(patient(), photo), 0, ifNoneExist=f"identifier={MRN}|7"),
            requesting(bundle_of(patient(), photo), 0, ifNoneExist="Patient?identifier=7"),
            requesting(bundle_of(patient(), photo), 0, method="PUT", url=f"Patient?identifier={MRN}%7C7"),
            requesting(bundle_of(patient(), photo), 0, method="PUT", url=f"Patient/{child['id']}"),
            bundle_of(patient(id=child["id"]), photo),
            bundle_of(photo | {"subject": {"reference": f"Patient/{child['id']}"}}),
            bundle_of(photo | {"subject": {"reference": f"Patient?identifier={MRN}|7"}}),
            bundle_of(photo | {"subject": {"identifier": {"system": MRN, "value": "7"}}}),
        ]
    ):
        case = case_from(client, bundle | {"identifier": {"value": str(number)}})
        assert (case["patient"]["id"], case["status"]) == (child["id"], "awaiting_review"), number


@SQLITE_ONLY
def test_a_condition_that_cannot_be_honoured_is_refused(api, client, child):
    new_case(client, {"patient": {"identifier": "7"}})
    other = patient(identifier=[{"system": MRN, "value": "8"}])
    stored = found(client, "Media")
    for bundle, status in [
        (requesting(bundle_of(patient(), media()), 0, method="PUT", url="Patient/theirs"), 422),
        (requesting(bundle_of(patient(), media()), 0, ifNoneExist="name=Doe"), 422),
        (requesting(bundle_of(patient(), media()), 0, ifNoneExist=f"identifier={MRN}|7&active=true"), 422),
        (requesting(bundle_of(patient(), media()), 0, ifMatch='W/"1"'), 422),
        (requesting(bundle_of(patient(), media()), 0, ifNoneExist="identifier=7"), 412),
        (requesting(bundle_of(other, media()), 0, ifNoneExist=f"identifier={MRN}|7"), 409),
        (requesting(bundle_of(other, media()), 0, method="PUT", url=f"Patient/{child['id']}"), 409),
        (requesting(bundle_of(media()), 0, method="PUT", url=f"Media/{stored[0]}"), 412),
        (bundle_of(media(subject={"reference": f"Patient?identifier={MRN}|8"})), 422),
        (bundle_of(other, media(subject={"reference": f"Patient/{child['id']}"})), 422),
        (bundle_of(media(subject={"display": "Ann Doe"})), 422),
    ]:
        assert valid(submit(client, bundle), status)["issue"][0]["expression"][0].startswith("Bundle.entry[")
    by_id = bundle_of(media(subject={"reference": f"Patient/{child['id']}"}))
    valid(submit(api(own_cases_only=True), by_id), 422)
    assert found(client, "Media") == stored


@SQLITE_ONLY
def test_conditional_creates_make_one_patient_and_one_case_and_lose_no_photo(api, client):
    def bundle(image):
        sent = requesting(bundle_of(patient(), media(image)), 0, ifNoneExist=f"identifier={MRN}|9")
        return requesting(sent, 1, ifNoneExist="identifier=urn:oid:4|photo-1")

    first, again = (case_from(client, bundle(picture())) for _ in range(2))
    assert (first["id"], first["patient"]["identifier"], first["external_id"]) == (
        again["id"],
        "9",
        "photo-1",
    )
    valid(submit(client, bundle(picture(1))), 422)
    valid(submit(api(), bundle(picture(1))), 412)
    assert len(found(client, "Media")) == 1


@SQLITE_ONLY
def test_an_order_keeps_its_priority_number_reasons_and_date(client, image_ending):
    order = ORDER | {
        "priority": "stat",
        "identifier": [{"system": "urn:oid:9", "value": "PL-1"}],
        "reasonCode": [{"text": "Grew in a month"}],
        "bodySite": [{"text": "left forearm"}],
    }
    photo = media(
        image_ending("likely_benign"), createdDateTime="2020-06-01T00:30:00+10:00", note=[{"text": "Itches"}]
    )
    case = case_from(client, bundle_of(photo, order))
    assert (case["urgency"], case["order_number"], case["lesion"]["side"]) == ("urgent", "PL-1", "left")
    assert case["referral"]["question"] == "Itches\nGrew in a month"
    request = read(client, f"ServiceRequest/{case['referral']['id']}")
    assert (request["priority"], request["identifier"][-1]["value"]) == ("asap", "PL-1")
    assert read(client, f"Media/{case['image_id']}")["createdDateTime"] == "2020-06-01"


@SQLITE_ONLY
def test_the_most_worrying_of_several_photos_decides(client, image_ending):
    overview = media(picture(3), modality={"text": "Overview"})
    attached = {"contentType": "image/jpeg", "data": media(image_ending("suspicious"))["content"]["data"]}
    document = {
        "resourceType": "DocumentReference",
        "status": "current",
        "content": [{"attachment": attached}],
    }
    mild = media(image_ending("likely_benign"), modality=coded(SNOMED, "446078004"))
    case = case_from(client, bundle_of(overview, mild, document))
    assert sorted(image["kind"] for image in case["images"]) == ["context", "dermoscopic", "dermoscopic"]
    assert (case["standing"]["code"], len(case["view_ids"])) == ("suspicious", 2)


@SQLITE_ONLY
def test_the_answer_says_what_was_passed_over_and_holds_each_resource_once(client):
    vessels = observation("finding", "vessels", valueBoolean=True)
    letter = {"attachment": {"contentType": "application/pdf", "data": "JVBERg=="}}
    sent = bundle_of(
        patient(name=[{"text": "Ann Doe"}], telecom=[{"value": "1"}]),
        media(note=[{"text": "Bleeds"}]),
        {"resourceType": "Encounter", "status": "finished", "subject": {"reference": PATIENT_URL}},
        {"resourceType": "Practitioner", "name": [{"text": "Dr Who"}]},
        {"resourceType": "DocumentReference", "status": "current", "content": [letter]},
        vessels,
        vessels,
    )
    answer = valid(submit(client, sent))
    assert [[severity for severity, _ in each] for each in remarks(answer)] == [
        *(["information", "warning"], ["warning"], ["information"], ["information"], ["warning"], [], [])
    ]
    assert "telecom" in remarks(answer)[0][0][1]
    assert len({entry["response"]["location"] for entry in answer["entry"][-2:]}) == 1


@SQLITE_ONLY
def test_a_patients_name_birth_date_numbers_and_history_go_in_and_come_out(client):
    numbers = [
        {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "000-00-0000"},
        {
            "system": "urn:oid:5",
            "value": "family-1",
            "type": coded("http://terminology.hl7.org/CodeSystem/v2-0203", "MB"),
        },
        {"system": MRN, "value": "7"},
        {"system": "urn:oid:6", "value": "N-1"},
    ]
    names = [{"use": "maiden", "family": "Roe"}, {"use": "official", "family": "Doe", "given": ["Ann", "B"]}]
    ann = patient(identifier=numbers, name=names, birthDate="1980-02-29")
    history = observation("history", "earlier_melanoma", valueBoolean=True)
    case = case_from(client, bundle_of(ann, media(), history))
    shown = read(client, f"Patient/{case['patient']['id']}")
    assert (shown["name"], shown["birthDate"]) == ([{"text": "Ann B Doe"}], "1980-02-29")
    assert shown["identifier"] == [numbers[2] | {"use": "usual"}, numbers[3]]
    assert case["patient"]["earlier_melanoma"] is True
    assert found(client, "Patient", "identifier=urn:oid:6|n-1") == [shown["id"]]
    refusal = valid(submit(client, bundle_of(ann | {"birthDate": "1981-01-01"}, media())), 409)
    assert refusal["issue"][0]["expression"] == ["Bundle.entry[0].resource.birthDate"]


def test_the_clinics_own_system_joins_typed_numbers_and_shows_the_pairs_to_merge(api, client, child):
    admin = api("admin")
    twin, typed = (new_case(client, {"patient": {"identifier": number}}) for number in "78")
    [pair] = admin.put("/api/v1/identifier-systems", json={"systems": [MRN]}).json()["pairs"]
    assert pair == {"identifier": "7", "patient_id": twin["patient"]["id"], "duplicate_id": child["id"]}
    for number in "89":
        sent = case_from(client, bundle_of(patient(identifier=[{"system": MRN, "value": number}]), media()))
        assert new_case(client, {"patient": {"identifier": number}})["patient"]["id"] == sent["patient"]["id"]
    assert found(client, "Patient", f"identifier={MRN}|8") == [typed["patient"]["id"]]
    assert read(client, f"Patient/{typed['patient']['id']}")["identifier"][0]["system"] == MRN
    new_case(client, {"patient": {"identifier": "8", "issuer": MRN}, "lesion": {"id": typed["lesion"]["id"]}})
    assert admin.post(
        f"/api/v1/patients/{pair['patient_id']}/merges", json={"patient_id": child["id"]}
    ).is_success
    assert admin.get("/api/v1/identifier-systems").json()["pairs"] == []
