"""Cases that 0.2.0 stored with flags and copied facts stand as they would if they were entered today."""

import json
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from app.chart.rebuild import rebuild_charts
from app.features.backup.backup import restore
from app.platform.storage.tables import now
from tests.app.features.batches.sending import files_of
from tests.lived_in import client_of
from tests.releases.test_releases import RECORD, holds
from tests.samples import all_pages
from tests.scripted import scripted_clinic

STANDINGS = {
    "likely_benign": {
        "wrong alarm withdrawn",
        "context withdrawn",
        "answer seen",
        "batch patient",
        "assessed.jpg",
    },
    "cancer_on_histology": {
        *("wrong clearance withdrawn", "amended while awaited"),
        *("missed", "missed, follow-up", "feared", "feared, follow-up"),
    },
    "benign_on_histology": {"benign histology", "result withdrawn"},
    "uncertain": {"child, age unknown", "child"},
    "not_cleared": {"discharged"},
}


@pytest.fixture
def before(settings, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stories-0.2.0.zip"), tmp_path / "kept")
    restore(settings, tmp_path / "kept" / "backup")
    return json.loads((tmp_path / "kept" / "answers.json").read_text())


@pytest.fixture
def upgraded(settings, before):
    with scripted_clinic(settings) as clinic:
        yield clinic


def test_what_was_said_is_kept_and_what_follows_from_it_is_derived(upgraded, before):
    client = client_of(upgraded, before["key"])

    def listed(path, **query):
        return {case["external_id"] for case in all_pages(client, f"/api/v1{path}", **query)}

    cases = {case["external_id"]: case for case in all_pages(client, "/api/v1/cases")}
    for then in before["cases"]:
        case = cases[then["external_id"]]
        # The patient's facts now reach earlier cases, and a withdrawn photo is no longer listed.
        assert [part for part in RECORD if part != "patient" and not holds(case[part], then[part])] == []
        assert [each["id"] for each in case["images"]] == [
            each["id"] for each in then["images"] if each["kind"] != "withdrawn"
        ]
        assert client.get(f"/cases/{case['id']}").status_code == 200
    assert {code: listed("/cases", standing=code) for code in STANDINGS} == STANDINGS
    assert listed("/queue") == STANDINGS["uncertain"]
    assert listed("/worklists/cancers") == {
        "wrong clearance withdrawn",
        "missed, follow-up",
        "feared, follow-up",
    }
    assert listed("/worklists/plans") == listed("/worklists/answers") == set()
    assert listed("/worklists/biopsies") == {"amended while awaited"}
    assert listed("/histology/missed-cancers") == {"missed, follow-up"}
    assert listed("/feared-discharges") == {"discharged"}
    assert [each["diagnosis"] for each in cases["result withdrawn"]["specimens"]] == ["bkl"]
    came = datetime.fromisoformat(cases["benign histology"]["histology"]["created_at"])
    assert ("benign histology" in listed("/worklists/results")) == (now() - came < timedelta(days=30))
    assert rebuild_charts(upgraded) == (len(before["cases"]), 0)


def test_erasure_finds_a_patients_rows_in_an_older_batch(upgraded, before):
    client = client_of(upgraded, before["key"])
    (batch,) = all_pages(client, "/api/v1/batches")
    statuses = [file["status"] for file in files_of(client, batch).values()]
    assert statuses == ["assessed", "failed", "waiting", "waiting"]
    (patient,) = (case["patient"] for case in before["cases"] if case["external_id"] == "batch patient")
    client.post(f"/api/v1/patients/{patient['id']}/erasure", json={"confirmation": "B-1"}).raise_for_status()
    assert list(files_of(client, batch)) == ["other.jpg"]
