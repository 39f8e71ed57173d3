from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import UUID

import pytest
from sqlalchemy import update

from app.chart.models import TrayPhoto, Visit
from app.chart.visits.placing import file_forgotten_photos
from app.features.backup.sweep import sweep_orphans
from app.platform.storage.objects import ObjectMissing
from app.platform.storage.tables import now
from tests.app.visiting import Visiting
from tests.samples import new_case
from tests.scripted import picture_ending


def refusal(response):
    return response.status_code, response.json()["code"]


def test_a_photo_is_assessed_as_it_lands_but_is_not_called_benign_before_it_has_a_site(visit):
    outcomes = ["likely_benign", "suspicious", "uncertain", "retake"]
    photo_ids = [visit.drop(outcome) for outcome in outcomes]
    tray = visit.read()["tray"]
    assert [photo["check"] for photo in tray] == ["ready", *outcomes[1:]]
    assert [bool(photo["reasons"]) for photo in tray] == [False, False, False, True]
    assert visit.client.get("/api/v1/cases").json()["items"] == []
    assert visit.client.get(f"{visit.path}/photos/{photo_ids[0]}").headers["Content-Type"] == "image/jpeg"
    assert visit.place(photo_ids[0], region="Left sole").json()["standing"]["code"] == "uncertain"


def test_a_pin_sets_the_site_side_number_and_label(visit):
    visit.lesion(region="Right calf")
    pin = {"view": "front", "x": 0.6, "y": 0.2}
    case = visit.lesion("suspicious", pin=pin)
    lesion = {"number": 2, "site": "trunk", "side": "left", "label": "Left upper chest", "pin": pin}
    assert lesion.items() <= case["lesion"].items()
    shown = visit.read()
    assert (shown["tray"], shown["cases"][0], case["visit_id"]) == ([], case, visit.id)


def test_a_refused_place_leaves_the_photo_in_the_tray(visit, api):
    photo_id = visit.drop()
    theirs = new_case(visit.client, {"patient": {"identifier": "B-2"}})
    for to, expected in [
        ({"pin": {"view": "front", "x": 0, "y": 0}}, (422, "off_the_body")),
        ({"region": "Left wing"}, (422, "unknown_region")),
        ({"region": "Left calf", "kind": "context"}, (422, "needs_dermoscopy")),
        ({"lesion_id": theirs["lesion"]["id"]}, (422, "lesion_mismatch")),
        ({"region": "Left calf", "patient_id": theirs["patient"]["id"]}, (409, "patient_changed")),
    ]:
        assert refusal(visit.place(photo_id, **to)) == expected
    assert visit.place(photo_id, region="Left calf", patient_id=visit.patient_id).is_success


def test_two_tabs_place_a_photo_once(visit):
    photo_id = visit.drop()
    with ThreadPoolExecutor(2) as tabs:
        answers = tabs.map(lambda region: visit.place(photo_id, region=region), ["Left calf", "Right calf"])
    assert sorted(answer.status_code for answer in answers) == [200, 404]
    assert len(visit.client.get("/api/v1/cases").json()["items"]) == 1


def test_the_same_file_is_taken_once(visit):
    image = picture_ending("likely_benign")
    first, again = (visit.upload(image).json()["id"] for _ in range(2))
    assert first == again
    visit.place(first, region="Nape")
    assert refusal(visit.upload(image)) == (409, "already_placed")
    warnings = Visiting(visit.client, "B-2").upload(image).json()["warnings"]
    assert [warning["code"] for warning in warnings] == ["image_under_another_patient"]


def test_a_lesion_takes_several_photos_and_the_most_worrying_decides(visit):
    to = {"lesion_id": visit.lesion("retake")["lesion"]["id"]}
    assert visit.lesion(**to)["standing"]["code"] == "likely_benign"
    for outcome, kind in [
        ("suspicious", "dermoscopic"),
        ("likely_benign", "dermoscopic"),
        ("retake", "context"),
    ]:
        case = visit.lesion(outcome, kind=kind, **to)
    assert (case["standing"]["code"], len(case["view_ids"]), len(case["images"])) == ("suspicious", 3, 5)
    assert len(visit.read()["cases"]) == 1


def test_a_pin_from_an_earlier_visit_makes_a_follow_up(visit):
    first = visit.lesion()
    visit.sign(accept_gaps=True)
    later = Visiting(visit.client)
    (earlier,) = later.read()["other_lesions"]
    assert earlier["pin"] == first["lesion"]["pin"]
    case = later.lesion(lesion_id=earlier["id"])
    assert case["id"] != first["id"] and case["lesion"] == first["lesion"]
    assert (later.read()["other_lesions"], later.read()["follow_up_ids"]) == ([], [case["id"]])

    parted = later.move(case, region="Left mid back", new_lesion=True).json()["lesion"]
    assert (parted["number"], parted["label"]) == (2, "Left mid back")
    assert visit.read()["cases"][0]["lesion"] == first["lesion"]
    assert later.move(case, lesion_id=earlier["id"]).json()["lesion"] == first["lesion"]
    assert later.lesion(region="Nape")["lesion"]["number"] == 2


def test_moving_a_pin_to_a_nail_refers_the_case_and_moving_it_back_clears_it(visit):
    case = visit.lesion()
    moved = visit.move(case, region="Nail of the right thumb").json()
    assert (moved["status"], moved["lesion"]["side"]) == ("awaiting_review", "right")
    assert (moved["lesion"]["number"], moved["lesion"]["label"]) == (1, "Nail of the right thumb")
    assert visit.move(case, region="Left scapula").json()["standing"]["code"] == "likely_benign"


def test_a_written_label_stays_until_it_could_name_the_wrong_side(visit):
    case = visit.lesion()
    visit.client.put(f"{visit.path}/cases/{case['id']}/label", json={"label": "Left, by the scar"})
    labels = [
        visit.move(case, region=name).json()["lesion"]["label"]
        for name in ("Left mid back", "Right mid back")
    ]
    assert labels == ["Left, by the scar", "Right mid back"]


def test_a_wrong_photo_can_be_taken_back_removed_and_restored(visit):
    to = {"lesion_id": visit.lesion()["lesion"]["id"]}
    case = visit.lesion("suspicious", **to)
    photo = visit.client.post(f"{visit.path}/cases/{case['id']}/images/{case['image_id']}/take-back").json()
    assert (photo["check"], visit.read()["cases"][0]["standing"]["code"]) == ("suspicious", "likely_benign")
    path = f"{visit.path}/photos/{photo['id']}"
    visit.client.delete(path)
    assert (visit.read()["tray"], visit.read()["removed_photo_ids"]) == ([], [photo["id"]])
    assert visit.client.get(path).status_code == 404
    visit.client.post(f"{path}/restore")
    assert visit.place(photo["id"], region="Nape").json()["standing"]["code"] == "suspicious"


def test_a_worrying_photo_that_is_never_placed_reaches_the_worklists(visit, clinic):
    for outcome in ("suspicious", "uncertain", "likely_benign"):
        visit.drop(outcome)
    file_forgotten_photos(clinic)
    assert len(visit.read()["tray"]) == 3
    with clinic.db.write() as session:
        session.execute(update(TrayPhoto).where(TrayPhoto.file_at.is_not(None)).values(file_at=now()))
    file_forgotten_photos(clinic)
    shown = visit.read()
    assert [case["status"] for case in shown["cases"]] == ["needs_plan", "awaiting_review"]
    assert [photo["check"] for photo in shown["tray"]] == ["ready"]
    assert [gap["code"] for gap in shown["gaps"]] == ["not_placed", "no_plan", "not_placed"]


def test_a_photo_in_the_tray_outlasts_the_sweep_and_goes_with_erasure(visit, clinic):
    waiting, placed = visit.drop(), visit.drop()
    visit.place(placed, region="Nape")
    sweep_orphans(clinic, grace=timedelta(seconds=-5))
    assert clinic.images.get(UUID(waiting))
    erased = visit.client.post(f"/api/v1/patients/{visit.patient_id}/erasure", json={"confirmation": "A-17"})
    assert (erased.json()["images"], visit.client.get(visit.path).status_code) == (2, 404)
    for photo_id in (waiting, placed):
        with pytest.raises(ObjectMissing):
            clinic.images.get(UUID(photo_id))


def test_no_photo_is_taken_without_consent(api):
    refusing = Visiting(api(), consents_to_photography=False)
    assert refusal(refusing.upload(picture_ending("likely_benign"))) == (409, "no_consent")


def test_opening_resumes_only_an_unsigned_visit_of_today(visit, clinic, api):
    assert Visiting(api()).id == visit.id
    assert Visiting(api(own_cases_only=True)).id != visit.id
    with clinic.db.write() as session:
        session.execute(update(Visit).values(created_at=now() - timedelta(hours=13)))
    assert Visiting(visit.client).id != visit.id


@pytest.mark.parametrize("narrowed", [{"role": "referrer"}, {"own_cases_only": True}])
def test_the_clinic_never_resumes_a_visit_that_an_outsider_reads(api, narrowed):
    theirs = Visiting(api(**narrowed))
    assert Visiting(api()).id != theirs.id == Visiting(theirs.client).id


def test_a_visit_moves_to_the_right_patient_whole(visit):
    followed = visit.lesion()["lesion"]
    visit.sign(accept_gaps=True)
    wrong = Visiting(visit.client)
    wrong.lesion("suspicious", lesion_id=followed["id"])
    wrong.lesion(region="Nape")
    waiting = wrong.drop()
    child = {"identifier": "B-2", "birth_date": str(now().date() - timedelta(days=3000))}
    moved = wrong.client.put(f"{wrong.path}/patient", json={"patient": child}).json()
    assert [(case["lesion"]["number"], case["standing"]["code"]) for case in moved["cases"]] == [
        (1, "suspicious"),
        (2, "uncertain"),
    ]
    assert (moved["cases"][0]["lesion"]["pin"], moved["tray"][0]["id"]) == (followed["pin"], waiting)
    assert {case["patient"]["identifier"] for case in moved["cases"]} == {"B-2"}
    assert (visit.read()["status"], visit.read()["other_lesions"]) == ("signed", [])
    stale_tab = wrong.upload(picture_ending("uncertain"), patient_id=visit.patient_id)
    assert refusal(stale_tab) == (409, "patient_changed")


def test_a_visit_follows_a_merge_and_its_undoing(visit):
    duplicate = Visiting(visit.client, "B-2")
    duplicate.lesion()
    merges = f"/api/v1/patients/{visit.patient_id}/merges"
    visit.client.post(merges, json={"patient_id": duplicate.patient_id}).raise_for_status()
    duplicate.lesion(region="Nape", patient_id=duplicate.patient_id)
    assert (duplicate.read()["patient"]["identifier"], len(duplicate.read()["cases"])) == ("A-17", 2)
    visit.client.delete(f"{merges}/{duplicate.patient_id}").raise_for_status()
    assert (duplicate.read()["patient"]["identifier"], len(duplicate.read()["cases"])) == ("B-2", 2)


def test_only_an_empty_visit_can_be_discarded(visit, clinic):
    photo_id = visit.drop()
    assert refusal(visit.client.delete(visit.path)) == (409, "visit_not_empty")
    visit.client.delete(f"{visit.path}/photos/{photo_id}")
    assert visit.client.delete(visit.path).status_code == 204
    with pytest.raises(ObjectMissing):
        clinic.images.get(UUID(photo_id))
