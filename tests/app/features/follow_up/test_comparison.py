from uuid import UUID, uuid4

import pytest
from sqlalchemy import select

from app.access.audit.models import AuditEvent
from tests.app.desk import Desk, in_days
from tests.samples import blank_picture, new_case
from tests.scripted import scripted_picture
from tests.skins import on_skin, skin_photo


@pytest.fixture
def desk(clinic, api):
    return Desk(clinic, api())


def visit(desk, photo, follows=None, outcome="likely_benign", **options):
    return desk.get(desk.case(outcome, photo=photo, follows=follows and follows["id"], **options)).json()


def compared(desk, case, **query):
    return desk.client.get(f"/api/v1/cases/{case['id']}/comparison", params=query)


def test_a_follow_up_is_laid_over_its_baseline_and_both_reads_are_audited(desk, clinic):
    pose = {"turn": 40, "zoom": 1.3, "shift": 20 - 10j, "size": (750, 1000)}
    first = visit(desk, skin_photo())
    second = new_case(desk.client, {"lesion": {"id": first["lesion"]["id"]}}, skin_photo(**pose))
    answer = compared(desk, second).json()
    assert (answer["match"], answer["baseline"]["image_id"]) == ("aligned", first["image_id"])
    assert answer["alignment"]["rotation_degrees"] == pytest.approx(40, abs=0.5)
    assert answer["alignment"]["magnification"] == pytest.approx(1.3, abs=0.01)
    a, b, c, d, e, f = answer["alignment"]["matrix"]
    placed = complex(a * 400 + c * 100 + e, b * 400 + d * 100 + f)
    assert abs(placed - (on_skin(400 + 100j, **pose) - on_skin(0))) < 1
    with clinic.db.read() as session:
        audited = session.scalars(select(AuditEvent.subject_id).filter_by(action="case.photos_compared"))
        assert set(audited) == {UUID(first["id"]), UUID(second["id"])}


def test_a_misfiled_photo_is_warned_of_until_it_is_moved_and_no_conclusion_changes(desk, browser_client):
    first = visit(desk, skin_photo(), patient="A-1")
    wrong = visit(desk, skin_photo(1), first, "suspicious")
    page, warning = browser_client(), f"/cases/{wrong['id']}/same-lesion"
    answer = compared(desk, wrong).json()
    assert (answer["match"], answer["alignment"]) == ("looks_different", None)
    assert "do not look like the same lesion" in page.get(warning).text
    assert desk.read(wrong) == wrong

    desk.move(wrong["id"], patient={"identifier": "A-1"}, new_lesion=True)
    assert compared(desk, wrong).json()["code"] == "nothing_to_compare"
    assert page.get(warning).text.strip() == ""


def test_an_unusable_photo_is_not_called_another_lesion_nor_used_as_the_baseline(desk):
    first = visit(desk, skin_photo())
    unusable = visit(desk, blank_picture(), first, "retake")
    assert compared(desk, unusable).json()["match"] == "cannot_align"
    baseline = desk.client.get(f"/api/v1/lesions/{first['lesion']['id']}/baseline").json()
    assert baseline["image_id"] == first["image_id"]
    third = visit(desk, skin_photo(turn=10), first)
    assert compared(desk, third).json()["baseline"] == baseline


def test_a_withdrawn_photo_is_no_longer_compared_or_shown(desk):
    first = visit(desk, skin_photo())
    second = visit(desk, skin_photo(turn=10), first)
    assert compared(desk, second).status_code == 200
    desk.withdraw(first["id"], first["image_id"])
    assert compared(desk, second).status_code == 409
    assert compared(desk, second, baseline_image_id=first["image_id"]).status_code == 404
    desk.withdraw(second["id"], second["image_id"])
    assert desk.client.get(f"/api/v1/lesions/{first['lesion']['id']}/baseline").json() is None


def test_only_photos_of_this_lesion_that_the_caller_may_see_can_be_named(desk, clinic, api):
    narrowed = Desk(clinic, api(own_cases_only=True))
    own = visit(narrowed, skin_photo())
    theirs, elsewhere = visit(desk, skin_photo(turn=10), own), visit(desk, skin_photo())
    for image_id in (theirs["image_id"], elsewhere["image_id"], uuid4()):
        assert compared(narrowed, own, baseline_image_id=image_id).status_code == 404
    assert compared(desk, own, baseline_image_id=elsewhere["image_id"]).status_code == 404
    assert compared(desk, own, baseline_image_id=theirs["image_id"]).json()["match"] == "aligned"
    baseline = narrowed.client.get(f"/api/v1/lesions/{own['lesion']['id']}/baseline").json()
    assert baseline["image_id"] == own["image_id"]


@pytest.mark.parametrize("view", [0, 1])
def test_any_view_of_the_earlier_visit_may_be_the_one_that_matches(desk, view):
    shown = [scripted_picture(0, mel=0.9), scripted_picture(1, mel=0.001)]
    first = new_case(desk.client, image=shown[0])
    images = desk.client.post(f"/api/v1/cases/{first['id']}/views", files={"image": shown[1]}).json()[
        "images"
    ]
    answer = compared(desk, visit(desk, shown[view], first)).json()
    assert (answer["match"], answer["baseline"]["image_id"]) == ("aligned", images[view]["id"])


def test_growth_is_not_called_shrinking_when_the_older_photo_is_uploaded_last(desk, browser_client):
    newer = new_case(desk.client, image=skin_photo(zoom=1.2))
    lesion_id = newer["lesion"]["id"]
    older = new_case(desk.client, {"lesion": {"id": lesion_id}, "taken_on": in_days(-300)}, skin_photo())
    page, both = browser_client(), {"first": newer["image_id"], "second": older["image_id"]}
    assert "20% larger" in page.get(f"/lesions/{lesion_id}/aligned", params=both).text
    assert newer["image_id"] in page.get(f"/lesions/{lesion_id}/baseline").text
    assert page.get(f"/lesions/{lesion_id}/baseline", params={"before": newer["id"]}).text.strip() == ""
