import os
from uuid import uuid4

from app.platform.storage.objects import ObjectStore


def test_an_image_and_the_folders_above_it_are_synced_before_put_returns(tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (synced.add(os.fstat(file).st_ino), fsync(file)))
    store, image_id = ObjectStore(tmp_path), uuid4()
    store.put(image_id, b"bytes")
    assert store.get(image_id) == b"bytes"
    assert synced == {path.stat().st_ino for path in (tmp_path, *tmp_path.rglob("*"))}
