import shutil
import subprocess
from uuid import UUID

import pytest
from sqlalchemy import delete, text

from app.access.local.password_links import issue_first_admin_link
from app.chart.models import Case
from app.features.backup import backup as backups
from app.features.backup.backup import back_up, restore
from app.features.backup.backup_folder import BackupFolder
from app.platform.errors import Conflict, Invalid, NotFound, Unavailable
from app.platform.settings import Settings
from app.platform.storage import copy_rows, migrate
from app.platform.storage.objects import object_key
from migrations.draft import missing_operations
from tests.lived_in import contents
from tests.samples import new_case, picture
from tests.scripted import scripted_clinic

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def contents_at(settings):
    with scripted_clinic(settings) as clinic:
        return contents(clinic)


def restored(folder):
    settings = Settings(data_dir=folder.with_name("restored"))
    restore(settings, folder)
    return contents_at(settings)


def image_id(case):
    return UUID(case["images"][0]["id"])


def test_every_row_and_object_survives_a_round_trip(original, settings, tmp_path):
    assert [name for name, rows in original.contents.items() if not rows] == [], "Fill them in lived_in.py."
    stored = {path.name for path in original.settings.image_store.glob("??/*")}
    assert stored == {name.hex for name in original.contents["objects"]}

    restore(settings, original.backup)
    with scripted_clinic(settings) as clinic, clinic.db.engine.connect() as connection:
        assert contents(clinic) == original.contents
        assert missing_operations(connection).as_diffs() == []
        assert back_up(settings, tmp_path / "again").damaged == []
    assert restored(tmp_path / "again") == original.contents
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=tmp_path / "again", check=True)


def test_a_case_saved_while_the_tables_are_copied_is_wholly_left_out(clinic, api, tmp_path, monkeypatch):
    client, copy_table = api(), copy_rows._copy_table
    new_case(client, {"patient": {"identifier": "before"}})
    before = contents(clinic)

    def copy_during_uploads(source, target, table):
        if table.name in ("assessments", "cases", "images"):
            new_case(client, {"patient": {"identifier": table.name}})
        return copy_table(source, target, table)

    with monkeypatch.context() as patch:
        patch.setattr(copy_rows, "_copy_table", copy_during_uploads)
        back_up(clinic.settings, tmp_path / "backup")
    assert len(contents(clinic)["cases"]) == 4
    assert restored(tmp_path / "backup") == before


def test_cases_erased_while_the_images_are_copied_are_not_in_the_backup(clinic, api, tmp_path, monkeypatch):
    client, copy_objects = api(), backups.copy_objects
    doomed = [new_case(client, image=picture(seed)) for seed in (1, 2)]
    new_case(client)

    def copy_during_erasures(wanted, source, target):
        if doomed:  # one has been copied by now, the other has not
            target.put(image_id(doomed[0]), source.get(image_id(doomed[0])))
        while doomed and (case := doomed.pop()):
            with clinic.db.write() as session:
                session.execute(delete(Case).where(Case.id == UUID(case["id"])))
            clinic.images.delete(image_id(case))
        return copy_objects(wanted, source, target)

    monkeypatch.setattr(backups, "copy_objects", copy_during_erasures)
    assert back_up(clinic.settings, tmp_path / "backup").damaged == []
    assert len(list((tmp_path / "backup").glob("objects/*/*"))) == 1
    assert restored(tmp_path / "backup") == contents(clinic)


@on_sqlite
def test_images_already_lost_are_named_and_do_not_stop_the_backup(clinic, api, tmp_path):
    gone, rotten, _ = [image_id(new_case(api())) for _ in range(3)]
    clinic.images.delete(gone)
    clinic.images.put(rotten, b"rot")
    transfer = back_up(clinic.settings, tmp_path / "backup")
    assert (set(transfer.damaged), transfer.files, transfer.rows["cases"]) == ({gone, rotten}, 2, 3)


@on_sqlite
def test_a_failed_backup_leaves_nothing_and_no_folder_is_overwritten(clinic, api, tmp_path):
    image = clinic.settings.image_store / object_key(image_id(new_case(api())))
    image.unlink()
    image.symlink_to(image)
    with pytest.raises(Unavailable):
        back_up(clinic.settings, tmp_path / "backup")
    assert list((tmp_path / "backup").iterdir()) == []
    with pytest.raises(Conflict, match="not empty"):
        back_up(clinic.settings, tmp_path)
    with pytest.raises(NotFound, match="no clinic"):
        back_up(Settings(data_dir=tmp_path / "mistyped"), tmp_path / "backup")


def test_a_clinic_that_was_only_started_is_filled_and_one_in_use_is_refused(original, settings):
    with scripted_clinic(settings) as clinic:
        issue_first_admin_link(clinic)
    restore(settings, original.backup)
    with pytest.raises(Conflict, match="already holds a clinic"):
        restore(settings, original.backup)
    assert contents_at(settings) == original.contents


@pytest.mark.parametrize("name", ["records.sqlite", "SHA256SUMS", "manifest.json", "objects/*/*"])
@pytest.mark.parametrize("harm", ["changed", "lost"])
def test_a_damaged_backup_is_refused_before_anything_is_written(original, tmp_path, name, harm):
    folder, settings = (
        shutil.copytree(original.backup, tmp_path / "copy"),
        Settings(data_dir=tmp_path / "data"),
    )
    file = next(folder.glob(name))
    file.unlink() if harm == "lost" else file.write_bytes(file.read_bytes()[:-2] + b"!\n")
    with pytest.raises(Invalid, match=file.name):
        restore(settings, folder)
    assert not settings.image_store.exists()


def test_the_rest_of_a_damaged_backup_can_be_restored(original, tmp_path):
    folder = shutil.copytree(original.backup, tmp_path / "copy")
    lost = next(folder.glob("objects/*/*"))
    lost.unlink()
    transfer = restore(Settings(data_dir=tmp_path / "data"), folder, accept_damaged=True)
    assert (transfer.damaged, transfer.rows["cases"]) == ([UUID(lost.name)], len(original.contents["cases"]))


@pytest.fixture
def later_release(tmp_path, monkeypatch):
    """`later_release(code)` adds a migration."""

    def add(code):
        heads, folder = tuple(migrate.latest_revisions()), tmp_path / "migrations"
        shutil.copytree(migrate.MIGRATIONS, folder)
        header = (
            f"import sqlalchemy as sa\nfrom alembic import op\nrevision = 'later'\ndown_revision = {heads}"
        )
        (folder / "versions" / "later.py").write_text(f"{header}\ndef upgrade():\n    {code}")
        monkeypatch.setattr(migrate, "MIGRATIONS", folder)

    return add


def test_a_later_release_restores_at_the_backups_revision_and_then_migrates(
    original, settings, later_release
):
    later_release("""op.execute("UPDATE patients SET issuer = 'migrated ' || identifier")""")
    restore(settings, original.backup)
    with scripted_clinic(settings) as clinic, clinic.db.read() as session:
        assert session.scalars(text("SELECT issuer FROM patients")).all() == ["migrated Å-17"]


def test_a_restore_that_fails_leaves_the_clinic_empty(original, settings, later_release, monkeypatch):
    later_release("raise ZeroDivisionError")
    with pytest.raises(ZeroDivisionError):
        restore(settings, original.backup)
    monkeypatch.undo()
    assert contents_at(settings)["accounts"] == {}


def test_an_earlier_release_refuses_a_later_ones_records(later_release, tmp_path, monkeypatch):
    later_release("pass")
    settings = Settings(data_dir=tmp_path / "data")
    contents_at(settings)
    back_up(settings, tmp_path / "backup")
    monkeypatch.undo()
    with pytest.raises(Conflict, match="later release"):
        BackupFolder(tmp_path / "backup").read_manifest()
    with pytest.raises(Conflict, match="later release"):
        scripted_clinic(settings)


def test_a_future_table_is_copied_whatever_its_shape(later_release, settings, tmp_path):
    """It numbers itself, refers to itself, is seeded by its migration, and is longer than one batch."""
    columns = "sa.Column('id', sa.Integer, primary_key=True), sa.Column('next', sa.ForeignKey('chain.id'))"
    later_release(f"op.bulk_insert(op.create_table('chain', {columns}), [{{'next': None}}])")
    source = Settings(data_dir=tmp_path / "source")
    with scripted_clinic(source) as clinic, clinic.db.write() as session:
        session.execute(text("INSERT INTO chain VALUES (:id, NULL)"), [{"id": n} for n in range(2, 1501)])
        session.execute(text("UPDATE chain SET next = 1501 - id"))
    back_up(source, tmp_path / "backup")
    assert restore(settings, tmp_path / "backup").rows["chain"] == 1500
    with scripted_clinic(settings) as clinic, clinic.db.write() as session:
        assert session.scalar(text("INSERT INTO chain (next) VALUES (1) RETURNING id")) == 1501
