import socket
import threading
from datetime import timedelta
from select import select
from uuid import uuid4

import pytest

from app.platform.errors import Invalid, Unavailable
from app.platform.storage import objects
from app.platform.storage.objects import ObjectMissing, ObjectStore
from tests.buckets import only_own_s3


@pytest.fixture
def asked(monkeypatch):
    """Whether anything connected to what stands here for both S3 and the instance metadata service."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        only_own_s3(monkeypatch, f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield lambda: bool(select([listener], [], [], 0)[0])


@pytest.mark.parametrize("given", [[], ["AWS_ACCESS_KEY_ID"], ["AWS_SECRET_ACCESS_KEY"]])
def test_without_keys_no_one_is_asked_for_any(asked, monkeypatch, given):
    for name in given:
        monkeypatch.setenv(name, "half")
    with pytest.raises(Invalid, match="needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"):
        ObjectStore("s3://clinics/a")
    assert not asked()


def test_an_admin_may_choose_the_machines_own_role(asked, monkeypatch):
    monkeypatch.setenv("LESIONWISE_S3_INSTANCE_CREDENTIALS", "true")
    assert ObjectStore("s3://clinics/a") and not asked()  # not until its first use


@pytest.mark.parametrize("url", ["gs://clinics", "az://clinics", "clinics/a"])
def test_other_clouds_are_refused(asked, url):
    with pytest.raises(Invalid, match="s3://bucket/prefix"):
        ObjectStore(url)


def test_a_bucket_keeps_objects_and_tells_a_missing_one_from_a_fault(bucket_url, monkeypatch):
    store, name = ObjectStore(bucket_url), uuid4()
    store.check()
    store.put(name, b"bytes")
    assert store.get(name) == b"bytes"
    store.delete(name)
    with pytest.raises(ObjectMissing):
        store.get(name)
    with pytest.raises(Unavailable):
        ObjectStore("s3://no-such-bucket").check()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(Unavailable, match="cannot be reached"):
        ObjectStore(bucket_url).get(name)


def test_a_large_photo_may_take_longer_than_a_silent_bucket_is_given(receiver, monkeypatch):
    bucket = receiver(200, ETag="1")
    only_own_s3(monkeypatch, f"http://127.0.0.1:{bucket.server_port}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "key")
    monkeypatch.setattr(objects, "SILENCE", timedelta(milliseconds=50))
    store = ObjectStore("s3://clinics/a")
    bucket.answering.clear()
    with pytest.raises(Unavailable):
        store.put(uuid4(), b"small")
    assert bucket.requests
    threading.Timer(1.5, bucket.answering.set).start()
    store.put(uuid4(), bytes(3 << 20))
    assert [len(body) for _, body in bucket.requests].count(3 << 20) == 1
