import re

import pytest

from app.features.models import choices
from ml.serving.bundle import load_bundle
from tests.app.features.models.arranging import (
    LOOSE,
    STRICT,
    confirmed_case,
    record_histology,
    set_thresholds,
)
from tests.samples import all_pages, blank_picture, new_case
from tests.scripted import scripted_clinic


def preview(admin, thresholds):
    return admin.post("/api/v1/model/thresholds/preview", json={"thresholds": thresholds}).json()


def test_new_thresholds_reach_every_server_and_leave_old_assessments_alone(clinic, settings, api):
    admin = api("admin")
    before = new_case(admin)
    with scripted_clinic(settings) as replica:
        own = replica.model.current().thresholds.model_dump()
        assert set_thresholds(admin, STRICT, note="Short of nobody").json()["thresholds"] == STRICT
        assert replica.model.current().thresholds.model_dump() == STRICT
    assert new_case(admin)["thresholds"] == STRICT
    assert admin.get(f"/api/v1/cases/{before['id']}").json()["thresholds"] == own

    assert set_thresholds(admin, None).json()["thresholds"] == own
    history = all_pages(admin, "/api/v1/model/history", limit=1)
    assert [(each["number"], each["thresholds"], each["note"]) for each in history] == [
        (2, None, ""),
        (1, STRICT, "Short of nobody"),
    ]
    (event,) = all_pages(admin, "/api/v1/audit", action="model.thresholds_set")
    assert event["details"]["benign_cancer_risk"] == "0.0"


def test_missing_more_cancers_must_be_confirmed_in_full(api):
    admin = api("admin")
    shown = preview(admin, LOOSE)
    missed, effect = shown["newly_missed"], shown["calibration"]
    assert effect["images"] == len(load_bundle().calibration_scores())
    assert missed == effect["proposed"]["missed_cancers"] - effect["bundle"]["missed_cancers"] > 1
    assert effect["proposed"]["likely_benign"] > effect["bundle"]["likely_benign"]
    for accepted in ({}, {"accepted_misses": missed - 1}):
        assert set_thresholds(admin, LOOSE, **accepted).json()["code"] == "misses_more_cancers"
    assert admin.get("/api/v1/model").json()["thresholds"] != LOOSE
    assert set_thresholds(admin, LOOSE, accepted_misses=missed).json()["thresholds"] == LOOSE


def test_the_clinics_own_cancers_count_if_this_bundle_scored_them(clinic, api):
    admin = api("admin")
    scores = {"cancer_risk": 0.49, "melanoma_risk": 0.4, "entropy": 1.0}
    without = preview(admin, LOOSE)["newly_missed"]
    for diagnosis in ("mel", "other_malignant", "nv", None):
        confirmed_case(clinic, admin, diagnosis, **scores)
    confirmed_case(clinic, admin, "mel", **scores, model_version="another")
    confirmed_case(clinic, admin, "mel", cancer_risk=None)
    shown = preview(admin, LOOSE)
    own = shown["clinic"]
    assert (own["images"], own["proposed"]["missed_cancers"], own["proposed"]["missed_melanomas"]) == (
        3,
        2,
        1,
    )
    assert shown["newly_missed"] == without + 2


def test_a_withdrawn_photo_does_not_count_under_this_lesions_diagnosis(api, image_ending):
    admin = api("admin")
    case = new_case(admin, image=blank_picture())
    path = f"/api/v1/cases/{case['id']}"
    wrong = admin.post(f"{path}/retake", files={"image": image_ending("likely_benign")}).json()["image_id"]
    admin.delete(f"{path}/images/{wrong}").raise_for_status()
    record_histology(admin, case, "mel")
    assert preview(admin, LOOSE)["clinic"]["images"] == 0


def test_thresholds_meant_for_another_bundle_are_refused(api):
    assert set_thresholds(api("admin"), STRICT, bundle_version="another").json()["code"] == "bundle_changed"


def test_of_two_changes_at_once_the_second_is_refused(api, monkeypatch):
    admin = api("admin")
    set_thresholds(admin, STRICT)
    monkeypatch.setattr(choices, "_next_number", lambda _: 1)
    assert set_thresholds(admin, None).json()["code"] == "model_changed"


@pytest.mark.parametrize("typed", ["", "five", "nan", "0.7"])
def test_the_page_explains_a_value_that_it_cannot_preview_or_save(browser_client, typed):
    admin = browser_client("admin")
    form = STRICT | {"benign_cancer_risk": typed, "bundle_version": load_bundle().version}
    assert "cannot be previewed" in admin.post("/admin/model/preview", data=form).text
    assert admin.post("/admin/model/thresholds", data=form).status_code == 422


def test_a_page_opened_before_a_colleagues_change_cannot_undo_it(api, browser_client, clinic):
    admin = browser_client("admin")
    form = dict(re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', admin.get("/admin/model").text))
    set_thresholds(api("admin"), STRICT)
    assert admin.post("/admin/model/thresholds", data=form).status_code == 409
    assert clinic.model.current().thresholds.model_dump() == STRICT
    assert admin.post("/admin/model/thresholds", data=form | {"after_change": "1"}).status_code == 303
