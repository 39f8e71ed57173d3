"""What each release stored, and each backup it made, opens whole in this one."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

from app.access.local.logins import sign_in
from app.features.backup.backup import restore
from app.features.backup.backup_folder import BackupFolder
from app.platform.settings import Settings
from tests.lived_in import EMAIL, client_of, contents
from tests.samples import PASSWORD, new_case
from tests.scripted import scripted_clinic

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))
# What was entered and decided. The rest of a case's view is worded or worked out as it is read.
RECORD = ("id", "created_at", "patient", "lesion", "findings", "assessment", "plans", "histology_results")
DERIVED = ("missed_cancers",)  # a table of conclusions, which are worked out again


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def kept(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "kept")
    return tmp_path / "kept"


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def assert_whole(settings, kept):
    answers, backup = json.loads((kept / "answers.json").read_text()), BackupFolder(kept / "backup")
    rows = {name: count for name, count in backup.read_manifest().rows.items() if name not in DERIVED}
    with scripted_clinic(settings) as clinic:
        held = contents(clinic)
        held["blind_readers"] = [account for account in held["accounts"].values() if account.blind]
        assert {name: len(held[name]) for name in rows} == rows
        assert held["objects"].keys() == dict(backup.listed_objects()).keys()
        client = client_of(clinic, answers["key"])
        for then in answers["cases"]:
            now = client.get(f"/api/v1/cases/{then['id']}").json()
            assert [part for part in RECORD if not holds(now[part], then[part])] == []
            for path in "/api/v1/cases/{}/image", "/cases/{}", "/fhir/DiagnosticReport/{}":
                assert client.get(path.format(then["id"])).status_code == 200, path
        assert sign_in(clinic, email=EMAIL, password=PASSWORD)
        new_case(client)


def test_this_release_is_kept():
    assert version("lesionwise") in [archive.stem for archive in ARCHIVES]


def test_its_data_folder_opens(kept, tmp_path):
    settings, backup = Settings(data_dir=tmp_path / "data"), BackupFolder(kept / "backup")
    shutil.copytree(backup.objects, settings.image_store)
    shutil.copy(backup.records, settings.database)
    assert_whole(settings, kept)


def test_its_backup_restores(kept, settings):
    restore(settings, kept / "backup")
    assert_whole(settings, kept)
