from uuid import UUID

import pytest
from sqlalchemy import func, select, update

from app.access.audit.models import AuditEvent
from app.features.similar import search
from app.features.similar.indexing import KEPT_UNUSED, keep_index
from app.features.similar.models import LesionVector, SimilarityIndex
from app.features.similar.vectors import memory_of
from app.platform.storage.tables import now
from tests.app.desk import Desk
from tests.app.features.similar.arranging import confirmed, index_all
from tests.skins import skin_photo


@pytest.fixture(autouse=True)
def one_of_each_is_enough(monkeypatch):
    monkeypatch.setattr(search, "LEAST_OF_EACH", 1)


@pytest.fixture
def desk(clinic, api):
    return Desk(clinic, api("admin"))


@pytest.fixture
def library(desk):
    """A cancer and a nevus that look unlike `skin_photo(0)`."""
    return [confirmed(desk, "mel", skin_photo(1, zoom=3)), confirmed(desk, "nv", skin_photo(1, light=0.5))]


def similar(desk, case_id):
    return desk.get(case_id, "/similar-lesions").raise_for_status().json()


def offered(desk, case_id):
    return [item["case_id"] for item in similar(desk, case_id)["items"]]


def vectors(clinic):
    with clinic.db.read() as session:
        return session.scalar(select(func.count()).select_from(LesionVector))


def test_the_likest_comes_first_once_there_are_both_cancers_and_benign_lesions(desk, clinic):
    case_id = desk.case("uncertain", photo=skin_photo(0))
    before = desk.get(case_id).json()
    unlike = confirmed(desk, "nv", skin_photo(1, zoom=3))
    confirmed(desk, "no_residual", skin_photo(0))
    index_all(clinic)
    assert similar(desk, case_id)["availability"] == "too_few"

    twin = confirmed(desk, "bcc", skin_photo(0, turn=2), site="trunk")
    index_all(clinic)
    first, second = similar(desk, case_id)["items"]
    assert (first["case_id"], first["diagnosis"], first["cancer"], first["site"]) == (
        twin,
        "bcc",
        True,
        "trunk",
    )
    assert (second["case_id"], second["cancer"]) == (unlike, False)
    assert desk.get(case_id).json() == before
    assert similar(desk, desk.case("retake"))["availability"] == "no_photo"
    with clinic.db.read() as session:
        audited = session.scalars(select(AuditEvent.subject_id).filter_by(action="case.shown_as_similar"))
        assert set(audited) == {UUID(twin), UUID(unlike)}


def test_corrections_count_at_once_without_waiting_for_the_index(desk, clinic, library):
    case_id = desk.case("uncertain", photo=skin_photo(0), patient="A-1")
    withdrawn, moved, amended = (confirmed(desk, "nv", skin_photo(0, turn=turn)) for turn in (1, 2, 3))
    erased = confirmed(desk, "nv", skin_photo(0, turn=4), patient="B-2")
    index_all(clinic)
    assert set(offered(desk, case_id)) == {*library, withdrawn, moved, amended, erased}

    desk.withdraw(withdrawn, desk.get(withdrawn).json()["image_id"])
    desk.move(moved, lesion_id=desk.get(case_id).json()["lesion"]["id"])
    desk.do(amended, "histology", diagnosis="mel", amends=desk.get(amended).json()["histology"]["id"])
    patient_id = desk.get(erased).json()["patient"]["id"]
    desk.client.post(
        f"/api/v1/patients/{patient_id}/erasure", json={"confirmation": "B-2"}
    ).raise_for_status()
    shown = {item["case_id"]: item["diagnosis"] for item in similar(desk, case_id)["items"]}
    assert shown == {library[0]: "mel", library[1]: "nv", amended: "mel"}

    index_all(clinic)
    keep_index(clinic)
    with clinic.db.read() as session:
        memory = memory_of(session.scalar(select(SimilarityIndex.id)))
        assert len(memory.nearest_first(session, bytes([1] * 128))) == vectors(clinic) == 4


def test_a_lesion_is_offered_once_and_as_a_cancer_if_it_ever_was_one(desk, clinic, library):
    first = confirmed(desk, "nv", skin_photo(0, turn=1))
    confirmed(desk, "mel", skin_photo(1, zoom=2), follows=first)
    index_all(clinic)
    items = similar(desk, desk.case("uncertain", photo=skin_photo(0)))["items"]
    assert (len(items), items[0]["case_id"], items[0]["diagnosis"]) == (3, first, "mel")
    assert set(offered(desk, first)) == set(library)


def test_a_photo_added_after_the_result_is_not_offered(desk, clinic, library, image_ending):
    taken_before = desk.get(library[0]).json()["image_id"]
    desk.retake(library[0], image_ending("likely_benign"))
    index_all(clinic)
    assert taken_before in [item["image_id"] for item in similar(desk, desk.case("uncertain"))["items"]]


@pytest.mark.parametrize("few", [1, 2000])
def test_a_narrowed_caller_counts_and_is_offered_only_what_they_may_see(
    clinic, api, library, monkeypatch, few
):
    monkeypatch.setattr(search, "_FEW", few)
    monkeypatch.setattr(search, "_CHECKED_AT_A_TIME", 1)
    narrowed = Desk(clinic, api(own_cases_only=True))
    case_id = narrowed.case("uncertain", photo=skin_photo(1, zoom=3))
    index_all(clinic)
    assert similar(narrowed, case_id)["availability"] == "too_few"
    own = {confirmed(narrowed, diagnosis, skin_photo(0)) for diagnosis in ("bcc", "bkl")}
    index_all(clinic)
    assert set(offered(narrowed, case_id)) == own


def test_blind_review_is_neither_spoiled_nor_claimed_after_a_look(desk, clinic, api, library):
    waiting = confirmed(desk, "bcc", skin_photo(0))
    case_id = desk.case("uncertain")
    desk.do(waiting, "referrals")
    index_all(clinic)
    reviewer = Desk(clinic, api("reviewer"))
    reviewer.client.put("/api/v1/queue/preferences", json={"blind": True}).raise_for_status()
    assert reviewer.get(case_id, "/similar-lesions").json()["code"] == "blind"
    assert reviewer.get(case_id, "/review").json()["counts_as_blind"]
    assert waiting in offered(desk, case_id)
    reviewer.get(case_id, "/review?reveal=true").raise_for_status()
    assert set(offered(reviewer, case_id)) == set(library)
    assert not reviewer.get(case_id, "/review").json()["counts_as_blind"]


def test_another_models_vectors_are_never_used_and_go_after_a_while(desk, clinic, library):
    case_id = desk.case("uncertain")
    index_all(clinic)
    with clinic.db.write() as session:
        session.execute(update(SimilarityIndex).values(model_version="earlier", behind=True))
    assert similar(desk, case_id)["availability"] == "too_few"
    index_all(clinic)
    assert (set(offered(desk, case_id)), vectors(clinic)) == (set(library), 4)

    with clinic.db.write() as session:
        session.execute(update(SimilarityIndex).values(used_at=now() - 2 * KEPT_UNUSED))
    index_all(clinic)
    assert (set(offered(desk, case_id)), vectors(clinic)) == (set(library), 2)


def test_a_lost_image_does_not_hold_up_the_rest(desk, clinic, library):
    clinic.images.delete(UUID(desk.get(library[0]).json()["image_id"]))
    index_all(clinic)
    assert vectors(clinic) == 1
