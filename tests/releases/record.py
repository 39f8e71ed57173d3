"""Keep this release's data for later releases to open: `python -m tests.releases.record`.

Run it for each release. The archive of a release that has been published is never made again.
"""

import json
import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from app.features.backup.backup import back_up
from app.platform.settings import Settings
from tests.lived_in import client_of, live_in
from tests.scripted import scripted_clinic


def record(folder):
    settings = Settings(data_dir=folder / "data", database_url=None, image_store_url=None)
    with scripted_clinic(settings) as clinic:
        key = live_in(clinic)
        cases = client_of(clinic, key).get("/api/v1/cases").json()["items"]
    back_up(settings, folder / "kept" / "backup")
    (folder / "kept" / "answers.json").write_text(json.dumps({"key": key, "cases": cases}, indent=1))
    return shutil.make_archive(Path(__file__).with_name(version("lesionwise")), "zip", folder / "kept")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(record(Path(scratch)))
