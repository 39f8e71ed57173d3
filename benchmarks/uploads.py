"""A whole stored assessment against the peers, one at a time and in bulk."""

import base64
import json
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from uuid import uuid4

import torch

from benchmarks.clinics import DATABASES, postgres_schema
from benchmarks.peers import bare_resnet, eager_emcd, usual_app
from benchmarks.photos import as_phone_photo, ordinary_photos
from benchmarks.running import LESIONWISE, Server, running_server
from benchmarks.timing import medians_in_turn, report, seconds
from ml.photos.decode import decode
from ml.serving.assessor import Assessor
from ml.serving.bundle import load_bundle

Upload = Callable[[bytes], object]
CLIENTS = 8
BULK = 1000
_VISITS = count()


def main() -> None:
    photos = ordinary_photos()
    with running_server() as server:
        one_at_a_time(server, photos)
        phone_photos(server, photos)
        in_bulk(server, photos)
        pages_under_load(server, photos)
    if "Postgres" in DATABASES:
        on_postgres(photos)


def one_at_a_time(server: Server, photos: list[bytes]) -> None:
    usual, resnet, ways = usual_app(), bare_resnet(), _ways_in(server, photos)
    assessor, decoded = Assessor(load_bundle()), {photo: decode(photo) for photo in photos}
    others: dict[str, Upload] = {
        "A": lambda photo: usual([photo]),
        "B": eager_emcd(),
        "pass": lambda _: resnet(),
        "model": lambda photo: assessor.read(decoded[photo]),
    }
    took = medians_in_turn(others | ways, photos * 3, turn=10)
    for way in ways:
        _faster(f"Upload, {way}, against A", took[way], took["A"], "2")
    ours = took["image alone"]
    _faster("Upload, image alone, against a bare ResNet-50 pass", ours, took["pass"], "2")
    _faster("Upload, image alone, against B", ours, took["B"], "3")
    detail = f"model {took['model'] * 1000:.1f} ms"
    report("Share of it outside the encoder and heads", 1 - took["model"] / ours, "< 0.25", detail)


def phone_photos(server: Server, photos: list[bytes]) -> None:
    large = [as_phone_photo(photo) for photo in photos[:5]]
    usual, ways = usual_app(), _ways_in(server, large)
    took = medians_in_turn({"A": lambda photo: usual([photo]), **ways}, large * 12, turn=5)
    for way in ways:
        _faster(f"12 MP JPEG, {way}, against A", took[way], took["A"], "3")


def on_postgres(photos: list[bytes]) -> None:
    usual = usual_app()
    with postgres_schema() as url, running_server(database_url=url) as server:
        contenders: dict[str, Upload] = {"A": lambda photo: usual([photo]), "ours": server.client().upload}
        took = medians_in_turn(contenders, photos * 2, turn=10)
    _faster("Upload, image alone, on Postgres, against A", took["ours"], took["A"], "2")


def _ways_in(server: Server, photos: list[bytes]) -> dict[str, Upload]:
    system, browser = server.client(), server.browser()
    bundles = {photo: _as_bundle(photo) for photo in photos}

    def by_form(photo: bytes) -> None:
        fields = {f"{part}.{name}": str(value) for part, of in _visit().items() for name, value in of.items()}
        browser.send_form("/cases/new", photo, fields | {"submission": uuid4().hex})

    def by_fhir(photo: bytes) -> None:
        # Without a new key, a repeated Bundle would be answered as a retry.
        headers = {"Content-Type": "application/fhir+json", "Idempotency-Key": uuid4().hex}
        system.send("POST", "/fhir", bundles[photo], headers)

    return {
        "image alone": system.upload,
        "with a patient and findings": lambda photo: system.upload(photo, _visit()),
        "the same from the form": by_form,
        "as a FHIR Bundle": by_fhir,
    }


def _visit() -> dict[str, dict[str, object]]:
    """Each patient has three lesions."""
    return {
        "patient": {"identifier": f"A-{next(_VISITS) // 3}", "age": 67, "sex": "male"},
        "lesion": {"site": "head_neck", "size_mm": 6},
        "findings": {"vessels": False, "pigment_network": True},
    }


def in_bulk(server: Server, photos: list[bytes]) -> None:
    many = list(islice(cycle(photos), BULK))
    best = _best_batched_seconds_each(photos)

    def upload_a_share(first: int) -> None:
        client = server.client()
        for photo in many[first::CLIENTS]:
            client.upload(photo)

    with ThreadPoolExecutor(CLIENTS) as pool:
        took = seconds(lambda: list(pool.map(upload_a_share, range(CLIENTS))))
    _faster(f"Uploads from {CLIENTS} clients, against A's best batches", took / BULK, best, "2")

    with TemporaryDirectory() as folder:
        for number, photo in enumerate(many):
            Path(folder, f"{number}.jpg").write_bytes(photo)
        took = seconds(subprocess.check_output, [LESIONWISE, "assess", folder, "--format", "jsonl"])
    _faster(f"`assess` on {BULK} images, against A's best batches", took / BULK, best, "2")


def pages_under_load(server: Server, photos: list[bytes]) -> None:
    reader, done = server.browser(), threading.Event()

    def slowest_twentieth() -> float:
        timings = []
        for path in ["/cases", "/queue", "/home"] * 60:
            timings.append(seconds(reader.send, "GET", path))
            time.sleep(0.02)
        return quantiles(timings, n=20)[-1]

    def keep_uploading() -> None:
        client = server.client()
        for photo in cycle(photos):
            if done.is_set():
                return
            client.upload(photo)

    idle = slowest_twentieth()
    with ThreadPoolExecutor(CLIENTS) as pool:
        uploaders = [pool.submit(keep_uploading) for _ in range(CLIENTS)]
        try:
            loaded = slowest_twentieth()
        finally:
            done.set()
    for uploader in uploaders:
        uploader.result()
    report(
        "Pages under load against idle, p95",
        loaded / idle,
        "<= 5",
        f"{loaded * 1000:.0f} ms against {idle * 1000:.0f}",
    )


def _best_batched_seconds_each(photos: list[bytes]) -> float:
    return min(
        median(seconds(predict, photos[:size]) / size for _ in range(max(3, 24 // size)))
        for predict in (usual_app(), usual_app(torch.channels_last))
        for size in (1, 4, 8, 32)
    )


def _as_bundle(photo: bytes) -> bytes:
    content = {"contentType": "image/jpeg", "data": base64.b64encode(photo).decode()}
    media = {"resourceType": "Media", "status": "completed", "content": content}
    entry = {"resource": media, "request": {"method": "POST", "url": "Media"}}
    return json.dumps({"resourceType": "Bundle", "type": "transaction", "entry": [entry]}).encode()


def _faster(work: str, ours: float, theirs: float, target: str) -> None:
    report(work, theirs / ours, f">= {target}", f"{ours * 1000:.1f} ms against {theirs * 1000:.1f}")
