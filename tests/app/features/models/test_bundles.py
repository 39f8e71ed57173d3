import gc
import io
import shutil
import weakref
import zipfile
from uuid import UUID

import pytest

from app.features.models.choices import read_model
from app.platform.inference import active_model
from app.platform.inference.archive import MAX_BUNDLE_BYTES, MAX_FILES
from ml.serving.bundle import load_bundle, seal_bundle
from ml.serving.network import graph_names
from tests.app.features.models.arranging import STRICT, other_bundle, set_thresholds
from tests.samples import new_case
from tests.scripted import scripted_bundle, scripted_clinic


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    return other_bundle(tmp_path_factory.mktemp("bundles") / "other")


def files_of(bundle):
    return {path.name: path.read_bytes() for path in bundle.folder.iterdir()}


def zipped(files, method=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"bundle.zip": packed.getvalue()}


def install(admin, files):
    return admin.post("/api/v1/model/bundles", files=[("files", file) for file in files.items()])


def switch(admin, bundle_id):
    return admin.put("/api/v1/model/bundle", json={"bundle_id": bundle_id})


def replica_of(settings, tmp_path):
    """A server that shares the database and the image store, and nothing else."""
    shared = {
        "data_dir": tmp_path / "replica",
        "database_url": settings.database_url or f"sqlite:///{settings.data_dir}/lesionwise.db",
    }
    shared["data_dir"].mkdir()
    (shared["data_dir"] / "images").symlink_to(settings.data_dir / "images")
    return scripted_clinic(settings.model_copy(update=shared))


def test_a_switch_reaches_every_server_and_each_bundle_keeps_its_thresholds(settings, api, other, tmp_path):
    admin, shipped = api("admin"), load_bundle().version
    set_thresholds(admin, STRICT)
    before = new_case(admin)
    installed = install(admin, files_of(other)).json()
    assert (installed["version"], installed["in_use"]) == (other.version, False)

    with replica_of(settings, tmp_path) as replica:
        assert read_model(replica).version == shipped
        switch(admin, installed["id"])
        model = read_model(replica)
        assert (model.version, model.thresholds, model.fault) == (other.version, other.thresholds, None)
        assert new_case(admin)["assessment"]["model_version"] == other.version
        assert admin.get(f"/api/v1/cases/{before['id']}").json()["assessment"] == before["assessment"]

        switch(admin, None)
        model = read_model(replica)
        assert (model.version, model.thresholds.model_dump()) == (shipped, STRICT)
    listed = admin.get("/api/v1/model/bundles").json()
    assert [(each["version"], each["in_use"]) for each in listed] == [(shipped, True), (other.version, False)]


@pytest.mark.parametrize("database_url", [None])
class TestOnOneDatabase:
    @pytest.mark.real_model
    def test_the_model_before_is_freed(self, clinic, api, other):
        admin = api("admin")
        switch(admin, install(admin, files_of(other)).json()["id"])
        before = weakref.ref(clinic.model.current().assessor)
        switch(admin, None)
        gc.collect()
        assert before() is None

    def test_a_folder_zipped_on_a_mac_installs_once(self, api, other):
        admin, files = api("admin"), files_of(other)
        inside = {f"my model/{name}": data for name, data in files.items()}
        assert install(admin, zipped(inside | {"__MACOSX/my model/._bcc.onnx": b""})).status_code == 201
        for again in (files, files_of(load_bundle())):
            assert install(admin, again).json()["code"] == "bundle_exists"

    def test_a_bad_bundle_is_refused_with_its_cause_and_leaves_nothing(self, clinic, api, other, tmp_path):
        admin, files = api("admin"), files_of(other)
        (shutil.copytree(other.folder, tmp_path / "broken") / graph_names(0).heads).write_bytes(
            b"not a graph"
        )
        for cause, bad in {
            "checksum": files | {graph_names(0).heads: files[graph_names(0).heads][:-1]},
            "manifest.json": {"notes.txt": b"no bundle"},
            "cannot be used": files_of(seal_bundle(tmp_path / "broken", other.model)),
            "damaged": {"bundle.zip": zipped({"manifest.json": b"{}"})["bundle.zip"][:40]},
            "two files": zipped({"a/manifest.json": b"", "b/manifest.json": b""}),
            "at most 100 MB": zipped({"big": bytes(MAX_BUNDLE_BYTES + 1)}, zipfile.ZIP_DEFLATED),
            "files": zipped({f"{number}": b"" for number in range(MAX_FILES + 1)}),
            "rare compression": zipped({"manifest.json": b"{}"}, zipfile.ZIP_BZIP2),
            "cannot be read": zipped({"../../outside.json": b"{}"}),
        }.items():
            refusal = install(admin, bad).json()
            assert refusal["code"] == "bad_bundle"
            assert cause in refusal["detail"]
        assert list((clinic.settings.data_dir / "bundle-cache").iterdir()) == []
        assert list(tmp_path.rglob("outside.json")) == []
        assert len(admin.get("/api/v1/model/bundles").json()) == 1
        assert new_case(admin)["assessment"]["model_version"] == load_bundle().version

    def test_an_upgrade_does_not_inherit_thresholds(self, settings, api, other):
        set_thresholds(api("admin"), STRICT)
        with scripted_clinic(settings.model_copy(update={"bundle_dir": other.folder})) as upgraded:
            model = read_model(upgraded)
        assert (model.thresholds, model.lapsed_for) == (other.thresholds, load_bundle().version)

    def test_a_server_that_cannot_load_the_choice_says_so_and_recovers(
        self, clinic, settings, api, other, tmp_path, monkeypatch
    ):
        admin = api("admin")
        bundle_id = UUID(install(admin, files_of(other)).json()["id"])
        switch(admin, str(bundle_id))
        set_thresholds(admin, STRICT)
        whole = clinic.images.get(bundle_id)
        clinic.images.put(bundle_id, whole[:1000])
        monkeypatch.setattr(active_model, "RETRY_SECONDS", 0)
        with replica_of(settings, tmp_path) as replica:
            model, shipped = read_model(replica), scripted_bundle()
            assert (model.version, model.thresholds) == (shipped.version, shipped.thresholds)
            assert "damaged" in model.fault
            clinic.images.put(bundle_id, whole)
            model = read_model(replica)
            assert (model.version, model.thresholds.model_dump(), model.fault) == (
                other.version,
                STRICT,
                None,
            )

    def test_a_switch_to_a_lost_bundle_is_refused(self, clinic, api, other):
        admin = api("admin")
        bundle_id = install(admin, files_of(other)).json()["id"]
        clinic.images.put(UUID(bundle_id), b"lost")
        assert switch(admin, bundle_id).json()["code"] == "bad_bundle"
        assert switch(admin, str(UUID(int=1))).json()["code"] == "unknown_bundle"
        assert admin.get("/api/v1/model/history").json()["items"] == []
