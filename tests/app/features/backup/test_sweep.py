from datetime import timedelta
from uuid import UUID, uuid4

import pytest

from app.features.backup.sweep import sweep_orphans
from app.platform.settings import Settings
from app.platform.storage.objects import ObjectMissing, object_key
from app.platform.storage.tables import now
from tests.lived_in import contents, live_in
from tests.samples import new_case, picture
from tests.scripted import scripted_clinic

AT_ONCE = timedelta(minutes=-1)


def test_only_an_old_object_that_no_row_names_is_swept(clinic):
    live_in(clinic)
    before, orphan, half_written = contents(clinic), uuid4(), uuid4()
    clinic.images.put(orphan, b"its case was never saved")
    clinic.images.mark(half_written)
    fragment = clinic.settings.image_store / f"{object_key(half_written)}#1"
    fragment.parent.mkdir(exist_ok=True)
    fragment.write_bytes(b"half an im")

    assert sweep_orphans(clinic) == 0 and clinic.images.get(orphan)
    assert sweep_orphans(clinic, grace=AT_ONCE) == 2
    with pytest.raises(ObjectMissing):
        clinic.images.get(orphan)
    assert not fragment.exists()
    assert contents(clinic) == before
    assert not any(clinic.images.marked(before=now() - AT_ONCE))


def test_a_server_pointed_at_another_database_sweeps_nothing(clinic, api, tmp_path):
    image_id = UUID(new_case(api())["images"][0]["id"])
    other = f"sqlite:///{tmp_path / 'other.db'}"
    with scripted_clinic(clinic.settings.model_copy(update={"database_url": other})) as mistaken:
        assert sweep_orphans(mistaken, grace=AT_ONCE) == 0
    assert clinic.images.get(image_id) == picture()


def test_nor_does_one_whose_database_file_was_lost(tmp_path):
    settings, image_id = Settings(data_dir=tmp_path), uuid4()
    with scripted_clinic(settings) as clinic:
        clinic.images.put(image_id, b"all that is left")
    settings.database.unlink()
    with scripted_clinic(settings) as clinic:
        assert sweep_orphans(clinic, grace=AT_ONCE) == 0 and clinic.images.get(image_id)


def test_a_bucket_is_swept_too(tmp_path, bucket_url):
    with scripted_clinic(Settings(data_dir=tmp_path, image_store_url=bucket_url)) as clinic:
        clinic.images.put(orphan := uuid4(), b"its case was never saved")
        assert [sweep_orphans(clinic), *(sweep_orphans(clinic, grace=AT_ONCE) for _ in range(2))] == [0, 1, 0]
        with pytest.raises(ObjectMissing):
            clinic.images.get(orphan)
