"""A whole stored assessment against the peers, one at a time and in bulk."""

import base64
import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from uuid import uuid4

import torch

from benchmarks.peers import eager_emcd, usual_app
from benchmarks.photos import as_phone_photo, ordinary_photos
from benchmarks.running import LESIONWISE, Server, running_server
from benchmarks.timing import medians_in_turn, report, seconds
from ml.bundle import SHIPPED_BUNDLE
from ml.network import ImageNetwork
from ml.photos.decode import decode

CLIENTS = 8
BULK = 1000
CASE = {
    "patient": {"identifier": "A-17", "age": 67, "sex": "male"},
    "lesion": {"site": "head_neck", "size_mm": 6},
    "findings": {"vessels": False, "pigment_network": True},
}


def main() -> None:
    photos = ordinary_photos()
    with running_server() as server:
        one_at_a_time(server, photos)
        in_bulk(server, photos)
        pages_under_load(server, photos)


def one_at_a_time(server: Server, photos: list[bytes]) -> None:
    usual, client = usual_app(), server.client()
    network, views = ImageNetwork(SHIPPED_BUNDLE), {photo: decode(photo).view for photo in photos}
    took = medians_in_turn(
        {
            "A": lambda photo: usual([photo]),
            "B": eager_emcd(),
            "bare": client.upload,
            "full": lambda photo: client.upload(photo, CASE),
            "FHIR": lambda photo: client.send("POST", "/fhir", _as_bundle(photo), "application/fhir+json"),
            "model": lambda photo: network.run(views[photo]),
        },
        photos * 2,
        turn=20,
    )
    for name, work in {
        "bare": "image alone",
        "full": "with a patient and findings",
        "FHIR": "as a FHIR Bundle",
    }.items():
        _faster(f"Upload, {work}, against A", took[name], took["A"], "2")
    _faster("Upload, image alone, against B", took["bare"], took["B"], "3")
    outside = 1 - took["model"] / took["bare"]
    report(
        "Share of it outside the encoder and heads", outside, "< 0.25", f"model {took['model'] * 1000:.1f} ms"
    )

    large = [as_phone_photo(photo) for photo in photos[:5]]
    took = medians_in_turn({"A": lambda photo: usual([photo]), "ours": client.upload}, large * 6, turn=5)
    _faster(f"Upload, 12 MP JPEG of {len(large[0]) / 1e6:.1f} MB, against A", took["ours"], took["A"], "3")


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
    reader, done = server.client(), threading.Event()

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
    """Trailing bytes make each new: a repeated Bundle would be answered as a retry."""
    content = {"contentType": "image/jpeg", "data": base64.b64encode(photo + uuid4().bytes).decode()}
    media = {"resourceType": "Media", "status": "completed", "content": content}
    entry = {"resource": media, "request": {"method": "POST", "url": "Media"}}
    return json.dumps({"resourceType": "Bundle", "type": "transaction", "entry": [entry]}).encode()


def _faster(work: str, ours: float, theirs: float, target: str) -> None:
    report(work, theirs / ours, f">= {target}", f"{ours * 1000:.1f} ms against {theirs * 1000:.1f}")
