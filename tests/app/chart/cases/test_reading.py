import io
from uuid import UUID, uuid4

import pytest
from PIL import ExifTags, Image
from sqlalchemy import select

from app.access.audit.models import AuditEvent
from tests.samples import REFERRED, all_pages, blank_picture, encoded, new_case, picture


def ids(cases):
    return [case["id"] for case in cases]


def test_pages_give_every_case_once_newest_first(api):
    client = api()
    created = [new_case(client, image=blank_picture()) for _ in range(5)]
    assert ids(all_pages(client, "/api/v1/cases", limit=2)) == ids(reversed(created))


@pytest.mark.parametrize(
    "query",
    ["cursor=nonsense", "cursor=é", "limit=0", "limit=201", "staus=assessed", "changed_since=2027-01-01"],
)
def test_a_bad_query_is_refused_by_name(api, query):
    problem = api().get(f"/api/v1/cases?{query}").json()
    assert (problem["status"], problem["errors"][0]["field"]) == (422, query.partition("=")[0])


def test_filters_and_search(api):
    client = api()
    theirs = new_case(api(), image=blank_picture())
    ours = new_case(client, {"patient": {"identifier": "A-17"}, "external_id": "V1", **REFERRED})
    for query in (
        {"mine": True},
        {"status": "awaiting_review"},
        {"external_id": "V1"},
        {"external_id": "V1", "mine": True, "status": "awaiting_review"},
        {"patient_id": ours["patient"]["id"]},
        {"lesion_id": ours["lesion"]["id"]},
    ):
        assert ids(all_pages(client, "/api/v1/cases", **query)) == [ours["id"]]
    assert all_pages(client, "/api/v1/cases", external_id="V1", status="assessed") == []
    assert theirs["id"] in ids(all_pages(client, "/api/v1/cases", outcome="retake"))
    found = api(read_only=True).post("/api/v1/cases/search", json={"patient_identifier": "A-17"})
    assert ids(found.json()["items"]) == [ours["id"]]


def test_changed_since_lists_in_order_of_change(api):
    client = api()
    changed, _untouched, newest = (new_case(client, image=blank_picture()) for _ in range(3))
    client.post(f"/api/v1/cases/{changed['id']}/referrals", json={})
    listed = all_pages(client, "/api/v1/cases", changed_since=newest["updated_at"], limit=1)
    assert ids(listed) == [newest["id"], changed["id"]]


def test_the_served_image_is_a_jpeg_without_metadata(api):
    client, tags = api(), Image.Exif()
    tags[ExifTags.Base.Artist] = "Jane Roe"
    original = encoded(Image.open(io.BytesIO(picture())), "TIFF", exif=tags)
    url = f"/api/v1/cases/{new_case(client, image=original)['id']}/image"
    served = client.get(url)
    assert b"Jane Roe" in original
    assert b"Jane Roe" not in served.content
    assert (served.headers["Content-Type"], served.headers["Cache-Control"]) == ("image/jpeg", "no-store")
    assert Image.open(io.BytesIO(served.content)).size == (600, 450)
    assert Image.open(io.BytesIO(client.get(url, params={"max_side": 100}).content)).size == (100, 75)


def test_a_key_limited_to_its_own_cases_reaches_no_other(api):
    limited = api("reviewer", own_cases_only=True)
    own, other = new_case(limited, REFERRED), new_case(api(), {"patient": {"identifier": "7"}, **REFERRED})
    assert ids(all_pages(limited, "/api/v1/cases")) == ids(all_pages(limited, "/api/v1/queue")) == [own["id"]]
    url = f"/api/v1/cases/{other['id']}"
    refused = [
        limited.get(url),
        limited.get(f"{url}/image"),
        limited.get(f"/api/v1/cases/{own['id']}/image", params={"image_id": other["image_id"]}),
        limited.post(f"{url}/claim"),
        limited.post(f"{url}/referrals", json={}),
        limited.post(f"{url}/assessments", json={}),
        limited.post(f"{url}/retake", files={"image": picture()}),
        limited.post(f"{url}/verdicts", json={"decision": "discharge"}),
    ]
    assert {response.status_code for response in refused} == {404}
    assert limited.post("/api/v1/cases/search", json={"patient_identifier": "7"}).json()["items"] == []


@pytest.mark.parametrize("case_id", [uuid4(), "17"], ids=["unknown", "malformed"])
def test_a_missing_case_is_not_found(api, case_id):
    assert api().get(f"/api/v1/cases/{case_id}").json()["code"] == "not_found"


def test_every_read_and_change_is_audited(api, clinic):
    client = api("reviewer")
    case_id = new_case(client, REFERRED)["id"]
    for path in (f"cases/{case_id}", f"cases/{case_id}/image", "cases", "queue"):
        client.get(f"/api/v1/{path}")
    client.post(f"/api/v1/cases/{case_id}/claim")
    with clinic.db.read() as session:
        trail = select(AuditEvent.action).filter_by(subject_id=UUID(case_id), actor_id=client.actor.id)
        actions = session.scalars(trail.order_by(AuditEvent.created_at)).all()
    assert actions == [
        f"case.{a}" for a in ("created", "viewed", "image_viewed", "listed", "listed", "claimed")
    ]


def test_a_thumbnail_is_drawn_once_yet_guarded_and_audited_every_time(api, clinic, monkeypatch):
    admin, fetched, fetch = api("admin"), [], clinic.images.get
    monkeypatch.setattr(clinic.images, "get", lambda image_id: fetched.append(image_id) or fetch(image_id))
    case, other = (new_case(admin, image=picture(seed))["id"] for seed in (0, 1))
    url = f"/api/v1/cases/{case}/image?max_side=160"
    first = admin.get(url).content
    assert (admin.get(url).content, len(fetched)) == (first, 1)
    assert admin.get(url.replace(case, other)).content != first
    assert Image.open(io.BytesIO(admin.get(url.replace("=160", "=320")).content)).width == 320
    with clinic.db.read() as session:
        views = select(AuditEvent).filter_by(action="case.image_viewed", subject_id=UUID(case))
        assert len(session.scalars(views).all()) == 3

    assert api(own_cases_only=True).get(url).status_code == 404
    extent = admin.get(f"/api/v1/cases/{case}/erasure").json()
    assert admin.post(
        f"/api/v1/cases/{case}/erasure", json={"confirmation": extent["confirmation"]}
    ).is_success
    assert admin.get(url).status_code == 404
