import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.features.batches import contents
from app.http.cookies import CSRF_HEADER
from tests.app.features.batches.sending import files_of, new_batch, post_batch, stored_objects, zipped
from tests.samples import picture

ARCHIVE = zipped({"a.jpg": b"first" * 9, "b/c.jpg": b"second" * 9})


@pytest.fixture
def database_url():
    return None


@pytest.mark.parametrize(
    ("files", "table", "cause"),
    [
        ({"a.zip": zipped({})}, None, "Choose images"),
        ({"a.zip": ARCHIVE[:-30]}, None, "a.zip is damaged"),
        ({"a.zip": ARCHIVE, "1.csv": b"", "2.csv": b""}, None, "several tables"),
        ({"a.zip": ARCHIVE}, "", "The table is empty"),
        ({"a.zip": ARCHIVE}, "name,age\na,4", "image_id"),
        ({"a.zip": ARCHIVE}, "image_id,age\nz,4", "No row names any"),
        ({"a.zip": ARCHIVE}, "image_id,ulceraton\na,1", "This looks like"),
        ({"a.zip": zipped({f"{n}.jpg": b"" for n in range(5001)})}, None, "up to 5,000 images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_batch_names_the_cause_and_stores_nothing(api, clinic, files, table, cause):
    response = post_batch(client := api(), files, table)
    assert response.status_code in (413, 422)
    assert cause in response.json()["detail"]
    assert client.get("/api/v1/batches").json()["items"] == stored_objects(clinic) == []


def test_an_unreadable_entry_fails_alone(api):
    files = {
        "1.zip": zipped({"huge.jpg": bytes(51 * 2**20), "../fine.jpg": picture()}),
        "2.zip": zipped({"bzip.jpg": b"x"}, zipfile.ZIP_BZIP2),
        "3.zip": zipped({"torn.jpg": b"whole"}, zipfile.ZIP_STORED).replace(b"whole", b"holed"),
    }
    client = api()
    errors = {name: file["error"] for name, file in files_of(client, new_batch(client, files)).items()}
    assert errors.pop("../fine.jpg") is None
    for name, cause in {
        "huge.jpg": "larger than 50 MB",
        "bzip.jpg": "compression",
        "torn.jpg": "damaged",
    }.items():
        assert cause in errors[name]


def test_unpacked_size_is_limited(api, monkeypatch):
    monkeypatch.setattr(contents, "MAX_GIGABYTES", 0)
    assert "Unpacked" in post_batch(api(), {"a.zip": ARCHIVE}).json()["detail"]


def test_a_table_inside_the_zip_is_used(api):
    archive = zipped({"Mu__ller.jpg": b"x", "list.csv": "image_id\nMüller", "~$list.xlsx": b"lock"})
    archive = archive.replace(b"Mu__ller", "Mu\u0308ller".encode())  # as macOS writes it
    assert files_of(client := api(), new_batch(client, {"a.zip": archive}))["Müller.jpg"]["table_row"] == 2


def test_more_loose_files_than_starlette_takes(api):
    names = [f"Zoë {number}.jpg" for number in range(1001)]
    table = "\n".join(["image_id,age", *(f"{name},?x" for name in names)])  # so that none is stored
    batch = new_batch(client := api(), dict.fromkeys(names, b"x"), table)
    assert list(files_of(client, batch, limit=200)) == names


def test_what_is_not_a_whole_form_is_refused(api, browser_client):
    client = api()
    whole = client.build_request("POST", "/api/v1/batches", files={"files": ("a.jpg", picture())})
    kind = {"Content-Type": whole.headers["Content-Type"]}
    assert "cut short" in client.post("/api/v1/batches", content=whole.read()[:-60], headers=kind).text
    assert client.post("/api/v1/batches", json={}).status_code == 422
    assert "named `files`" in client.post("/api/v1/batches", files={"image": ("a.jpg", b"x")}).text
    del (browser := browser_client()).headers[CSRF_HEADER]
    assert browser.post("/batches", data={"csrf_token": "token"}, files={"files": b"x"}).status_code == 403


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.integers(0, len(ARCHIVE) - 1), st.integers(0, 255), min_size=1, max_size=4))
def test_a_corrupt_zip_is_never_a_server_error(api, changes):
    archive = bytes(changes.get(place, byte) for place, byte in enumerate(ARCHIVE))
    assert post_batch(api(), {"a.zip": archive}).status_code in (202, 413, 422)


def test_the_pages_send_once_cancel_and_delete(browser_client, clinic):
    browser, form = (
        browser_client(),
        {"files": {"files": ("a.zip", ARCHIVE)}, "params": {"attempt": "0" * 32}},
    )
    [path] = {browser.post("/batches", **form).headers["Location"] for _ in range(2)}
    assert "0 of 2 files" in browser.get(f"{path}/progress").text
    browser.post(f"{path}/cancel")
    assert browser.get(f"{path}/progress").headers["HX-Refresh"] == "true"
    assert stored_objects(clinic) == []
    browser.post(f"{path}/delete")
    assert browser.get(path).status_code == 404


@pytest.mark.parametrize(
    ("name", "encoding"), [("Müller.jpg", "cp437"), ("Søren.jpg", "cp850"), ("李é.jpg", "utf-8")]
)
def test_names_are_read_as_windows_and_macos_zip_them(api, name, encoding):
    written = name.encode(encoding)
    stand_in = "x" * len(written)
    archive = zipped({stand_in: b"image", "Éva.jpg": b"image"}).replace(stand_in.encode(), written)
    client = api()
    batch = client.post("/api/v1/batches", files={"files": ("a.zip", archive)}).json()
    files = client.get(f"/api/v1/batches/{batch['id']}/files").json()["items"]
    assert {file["name"] for file in files} == {name, "Éva.jpg"}
