from types import SimpleNamespace

import pytest

from app.features.backup.backup import back_up
from app.platform.settings import Settings
from tests.lived_in import contents, live_in
from tests.scripted import scripted_clinic


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    """A clinic on SQLite, closed: its settings, its contents and a backup. Copy before changing any."""
    folder = tmp_path_factory.mktemp("original")
    settings = Settings(data_dir=folder / "data")
    with scripted_clinic(settings) as clinic:
        live_in(clinic)
        held = contents(clinic)
    back_up(settings, folder / "backup")
    return SimpleNamespace(settings=settings, contents=held, backup=folder / "backup")
