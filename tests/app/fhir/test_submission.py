import base64
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.fhir.example import BUNDLE
from app.fhir.terminology import LOINC, SNOMED
from app.fhir.translation import Translation, parse_bundle
from app.platform.errors import Invalid
from ml.photos.limits import MAX_BYTES
from tests.app.fhir.checks import (
    PATIENT_URL,
    bundle_of,
    coded,
    entries,
    found,
    media,
    observation,
    patient,
    read,
    submit,
    valid,
    walk,
)
from tests.app.fhir.test_resources import EVERYTHING
from tests.samples import new_case, picture


@pytest.fixture
def database_url():
    return None


def case_from(client, bundle):
    response = submit(client, bundle)
    answer = valid(response)
    assert len(answer["entry"]) == len(bundle["entry"])
    for entry in answer["entry"]:
        if "resource" in entry:
            assert read(client, entry["response"]["location"]) == entry["resource"]
    return client.get(f"/api/v1/cases/{response.headers['Location'].rpartition('/')[2]}").json()


def test_what_is_read_can_be_submitted_and_gives_the_same_assessment(api):
    client = api()
    first = new_case(client, EVERYTHING)
    included = entries(read(client, "DiagnosticReport", _id=first["id"], _include="*"), "include")
    resources = [
        resource | ({"content": media()["content"]} if resource["resourceType"] == "Media" else {})
        for resource in included
        if resource["resourceType"] != "ServiceRequest" and not resource["id"].endswith(".assessment")
    ]
    request = {
        "resourceType": "ServiceRequest",
        "status": "active",
        "note": [{"text": EVERYTHING["question"]}],
    }
    second = case_from(client, bundle_of(*resources, request, {"resourceType": "DiagnosticReport"}))
    for part in ("assessment", "patient", "concern", "external_id"):
        assert second[part] == first[part]
    assert second["findings"] == {
        name: value for name, value in first["findings"].items() if value is not None
    }
    assert second["lesion"] | {"id": None} == first["lesion"] | {"id": None, "number": 2}
    assert second["referral"]["question"] == EVERYTHING["question"]


def test_an_ehrs_usual_spellings_are_understood(api):
    identifiers = [{"value": "123-45"}, {"use": "usual", "system": "urn:oid:1.2.3", "value": "7"}]
    case = case_from(
        api(),
        bundle_of(
            patient(identifier=identifiers, name=[{"family": "Doe"}], gender="unknown", birthDate="2002"),
            media(content={"url": "Binary/photo"}, createdDateTime="2020-06-01T10:00:00+02:00"),
            {"resourceType": "Binary", "id": "photo", "data": base64.encodebytes(picture()).decode()},
            observation("finding", "vessels", valueCodeableConcept=coded(SNOMED, "2667000")),
            observation("fact", "size_mm", valueQuantity={"value": 0.7, "code": "cm"}),
            observation("concern", "changing", valueBoolean=False, subject={"reference": PATIENT_URL}),
        ),
    )
    assert [case["patient"][name] for name in ("identifier", "issuer", "age", "sex")] == [
        *("7", "urn:oid:1.2.3", 17, None)
    ]
    assert (case["findings"], case["lesion"]["size_mm"]) == ({"vessels": False}, 7)
    assert (case["patient"]["name"], case["images"][0]["taken_on"]) == ("Doe", "2020-06-01")


def test_a_patient_sent_without_a_birth_date_is_still_the_child_on_record(api):
    client = api()
    new_case(client, {"patient": {"identifier": "7", "age": 9}})
    case = case_from(client, bundle_of(patient(identifier=[{"value": "7"}]), media()))
    assert (case["patient"]["age"], case["status"]) == (9, "awaiting_review")


def test_the_documented_example_is_accepted_with_a_real_image(api):
    resources = [entry["resource"] for entry in BUNDLE["entry"]]
    whole = {**BUNDLE["entry"][1], "resource": resources[1] | {"content": media()["content"]}}
    case = case_from(api(), BUNDLE | {"entry": [BUNDLE["entry"][0], whole, BUNDLE["entry"][2]]})
    assert (case["external_id"], case["lesion"]["site"]) == ("order-4711", "head_neck")


def test_retries_make_one_case_and_a_reused_identifier_is_refused(api):
    client = api()
    with ThreadPoolExecutor(4) as retries:
        answers = list(retries.map(lambda _: submit(client, bundle_of(media())), range(4)))
    assert len({answer.headers["Location"] for answer in answers}) == 1
    named = {"identifier": {"system": "urn:oid:1.2", "value": "1"}}
    assert [submit(client, bundle_of(media(), **named)).status_code for _ in range(2)] == [200, 200]
    refusal = valid(submit(client, bundle_of(media(picture(1)), **named)), 422)
    assert refusal["issue"][0]["details"]["coding"][0]["code"] == "idempotency_key_reused"
    valid(submit(client, bundle_of(media()), **{"Idempotency-Key": "again"}))
    assert len(found(client, "DiagnosticReport")) == 3


def test_whatever_could_change_the_result_unseen_is_refused_at_its_place(api):
    client = api()
    vessels = observation("finding", "vessels", valueBoolean=True)
    for faulty, place in [
        (observation("finding", "vesels", valueBoolean=True), ".code"),
        (observation(SNOMED, "123", valueBoolean=True), ".code"),
        (observation("finding", "pink_veil"), ""),
        (observation("finding", "pink_veil", valueBoolean=None), ""),
        (observation("finding", "pink_veil", valueString="yes"), ".valueString"),
        (observation("finding", "pink_veil", valueBoolean="false"), ".valueBoolean"),
        (vessels | {"valueBoolean": False}, ""),
        (vessels | {"status": "entered-in-error"}, ".status"),
        (vessels | {"modifierExtension": [{"url": "urn:not"}]}, ".modifierExtension"),
        (vessels | {"component": [{}]}, ".component"),
        (vessels | {"subject": {"reference": "Patient/other"}}, ".subject"),
        (vessels | {"bodySite": {"text": "left wotsit"}}, ".bodySite"),
        (observation(LOINC, "30525-0", valueQuantity={"value": 200, "code": "a"}), ""),
        (observation("fact", "size_mm", valueQuantity={"value": 1, "code": "[in_i]"}), ""),
        (observation("fact", "size_mm", valueQuantity={"value": 1e308, "code": "cm"}), ""),
        (patient(birthdate="2020-01-01"), ".birthdate"),
        (patient(birthDate="01/02/2020"), ".birthDate"),
        (patient(birthDate="2999-01-01"), ".birthDate"),
        (patient(identifier=[{"value": "1"}, {"value": "2"}]), ".identifier"),
        ({"resourceType": "Condition"}, ""),
    ]:
        outcome = valid(submit(client, bundle_of(media(), vessels, faulty)), 422)
        assert outcome["issue"][0]["expression"] == [f"Bundle.entry[2].resource{place}"], outcome
    for bundle, place in [
        (bundle_of(vessels), "Bundle.entry"),
        (bundle_of(*(media(b"%d" % number) for number in range(7))), "Bundle.entry"),
        (bundle_of(media(), media(b"not an image")), "Bundle.entry[1].resource.content"),
        (bundle_of(media(), type="batch"), "Bundle.type"),
        (bundle_of(media(b"not an image")), "Bundle.entry[0].resource.content"),
        (bundle_of(media(content={"url": "Binary/elsewhere"})), "Bundle.entry[0].resource.content"),
        (bundle_of(media(content={"data": "?"})), "Bundle.entry[0].resource.content.data"),
        ([], "Bundle"),
    ]:
        assert valid(submit(client, bundle), 422)["issue"][0]["expression"] == [place]
    assert found(client, "DiagnosticReport") == []


def test_the_largest_image_fits(api):
    assert submit(api(), bundle_of(media(picture().ljust(MAX_BYTES, b"\0")))).status_code == 200


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_bundle_is_translated_or_refused_and_never_breaks(data):
    sent = bundle_of(
        patient(identifier=[{"system": "urn:oid:1.2", "value": "7"}], birthDate="1980-02-29"),
        media(b"image", createdDateTime="2020-06-01", bodySite=coded("site", "nail")),
        observation("fact", "size_mm", valueQuantity={"value": 7, "code": "cm"}),
        observation("fact", "fitzpatrick", valueInteger=3, subject={"reference": PATIENT_URL}),
        observation("finding", "vessels", valueCodeableConcept=coded(SNOMED, "2667000")),
    )
    containers = [each for each in walk(sent) if isinstance(each, dict)]
    damaged = containers[data.draw(st.integers(0, len(containers) - 1))]
    awkward = [None, "", "\0", "0001", "9999-12-31", -1, 10**400, 1e308, True, [], [None], {}, {"a": []}]
    damaged[data.draw(st.sampled_from(list(damaged)))] = data.draw(st.sampled_from(awkward))
    try:
        assert Translation.of(parse_bundle(sent)).new_case([])
    except Invalid as refusal:
        assert refusal.fields
