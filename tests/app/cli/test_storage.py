from tests.samples import new_case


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
