import shutil

import pytest

from app.features.backup.backup import back_up, restore
from app.features.backup.move import move
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.settings import Settings
from tests.lived_in import contents
from tests.scripted import scripted_clinic

on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@pytest.fixture
def old(original, tmp_path):
    return Settings(data_dir=shutil.copytree(original.settings.data_dir, tmp_path / "old"))


@on_postgres
def test_a_clinic_moves_to_postgres_once_its_server_has_stopped(original, old, database_url):
    new = old.model_copy(update={"database_url": database_url})
    with scripted_clinic(old), pytest.raises(Conflict, match="Stop it first"):
        move(new)
    move(new)
    with scripted_clinic(new) as clinic:
        assert contents(clinic) == original.contents
    with pytest.raises(Conflict, match="has moved to Postgres"):
        scripted_clinic(old)
    with pytest.raises(NotFound, match="nothing to move"):
        move(new)


@on_postgres
def test_a_database_in_use_is_not_moved_into(original, old, settings):
    restore(settings, original.backup)
    with pytest.raises(Conflict, match="already holds a clinic"):
        move(old.model_copy(update={"database_url": settings.database_url}))
    with scripted_clinic(old) as clinic:
        assert contents(clinic) == original.contents


@on_postgres
@pytest.mark.parametrize("in_two_steps", [False, True])
def test_images_move_to_s3_too(original, old, database_url, bucket_url, in_two_steps):
    if in_two_steps:
        move(old.model_copy(update={"database_url": database_url}))
    new = old.model_copy(update={"database_url": database_url, "image_store_url": bucket_url})
    assert move(new).files == len(original.contents["objects"])
    shutil.rmtree(old.data_dir)
    with scripted_clinic(new) as clinic:
        assert contents(clinic) == original.contents


def test_a_backup_goes_into_a_bucket_and_out_again(original, tmp_path, bucket_url):
    on_s3 = Settings(data_dir=tmp_path / "data", image_store_url=bucket_url)
    restore(on_s3, original.backup)
    assert back_up(on_s3, tmp_path / "again").damaged == []
    assert sorted((tmp_path / "again/SHA256SUMS").read_text().splitlines()) == sorted(
        (original.backup / "SHA256SUMS").read_text().splitlines()
    )


def test_a_move_needs_somewhere_to_go(old):
    with pytest.raises(Invalid, match="Say where to"):
        move(old)
