from sqlalchemy import update

from app.chart.models import Case
from tests.samples import all_pages, new_case
from tests.scripted import picture_ending


def test_a_clinic_is_backed_up_checked_and_restored(lesionwise, clinic, api, tmp_path, monkeypatch):
    new_case(api())
    folder = tmp_path / "backups" / "first"
    made = lesionwise("backup", folder)
    assert (made.exit, "cases: 1," in made.lines[0], "files: 1)" in made.lines[0]) == (0, True, True)
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}
    assert lesionwise("restore", "--check", folder).lines[0].endswith("is whole.")
    assert "already holds a clinic" in lesionwise("restore", folder).exit
    monkeypatch.setenv("LESIONWISE_DATA_DIR", str(tmp_path / "new"))
    assert lesionwise("restore", folder).lines[0].startswith("Restored the clinic")
    assert "clinician's key" in lesionwise("keys", "list").lines[0]


def test_a_backup_that_lacks_an_image_fails_and_names_it(lesionwise, clinic, api, tmp_path):
    new_case(api())
    [image] = clinic.settings.image_store.glob("??/*")
    image.unlink()
    made = lesionwise("backup", tmp_path / "backup")
    assert (made.exit, image.name in made.err) == (1, True)


def test_a_rebuild_puts_a_lost_case_back_on_its_list_and_counts_it(lesionwise, clinic, api):
    client = api()
    feared = new_case(client, image=picture_ending("suspicious"))
    new_case(client, image=picture_ending("likely_benign"))
    with clinic.db.write() as session:
        session.execute(update(Case).values(need=None))
    assert all_pages(client, "/api/v1/worklists/plans") == []
    rebuilt = lesionwise("rebuild")
    assert (rebuilt.exit, rebuilt.lines) == (0, ["Rebuilt the charts (cases: 2, changed: 1)."])
    assert [case["id"] for case in all_pages(client, "/api/v1/worklists/plans")] == [feared["id"]]
    assert lesionwise("rebuild").lines == ["Rebuilt the charts (cases: 2, changed: 0)."]
