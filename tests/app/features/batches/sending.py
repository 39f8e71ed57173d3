import csv
import io
import zipfile
from uuid import UUID

from app.features.batches.assessing import assess_next
from tests.samples import all_pages


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def post_batch(client, files, table=None, **options):
    parts = [("files", file) for file in files.items()]
    parts += [] if table is None else [("metadata", ("table.csv", table))]
    return client.post("/api/v1/batches", files=parts, **options)


def new_batch(client, files, table=None):
    response = post_batch(client, files, table)
    assert response.status_code == 202, response.text
    return response.json()


def finish(clinic, batch):
    while assess_next(clinic, UUID(batch["id"])):
        pass


def files_of(client, batch, **query):
    return {file["name"]: file for file in all_pages(client, f"/api/v1/batches/{batch['id']}/files", **query)}


def results_of(client, batch):
    return list(csv.DictReader(io.StringIO(client.get(f"/api/v1/batches/{batch['id']}/results.csv").text)))


def stored_objects(clinic):
    return list(clinic.settings.image_store.glob("??/*"))
