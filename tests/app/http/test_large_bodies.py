import base64
from hashlib import sha256
from tempfile import SpooledTemporaryFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from app.http.large_json import Base64File
from tests.samples import picture

FILE = TypeAdapter(Base64File)


@pytest.fixture
def database_url():
    return None


@given(
    st.binary(max_size=300),
    st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]),
    st.sampled_from(["\n", "\r\n", " "]),
    st.booleans(),
)
def test_base64_is_read_however_it_is_wrapped_and_padded(data, encode, line_end, padded):
    text = encode(data).decode().replace("\n", line_end)
    assert FILE.validate_python(text if padded else text.replace("=", "")) == data


@pytest.mark.parametrize("text", ["QUJD*", "QUJDé", "QUJDQ", "QU\0JD", None])
def test_what_is_not_base64_is_refused(text):
    with pytest.raises(ValidationError, match="base64"):
        FILE.validate_python(text)


@pytest.mark.parametrize("as_json", [False, True])
def test_a_large_photo_waits_on_disk_and_a_small_one_does_not(api, monkeypatch, as_json):
    client, sent_to_disk = api(), []
    rollover = SpooledTemporaryFile.rollover
    monkeypatch.setattr(SpooledTemporaryFile, "rollover", lambda file: sent_to_disk.append(rollover(file)))

    for photo, on_disk in (picture(), False), (picture().ljust(3 * 2**20, b"\0"), True):
        sent = (
            {"json": {"image": base64.b64encode(photo).decode()}} if as_json else {"files": {"image": photo}}
        )
        case = client.post("/api/v1/cases", **sent).json()
        assert bool(sent_to_disk) == on_disk
        assert case["images"][0]["sha256"] == sha256(photo).hexdigest()


def test_a_broken_multipart_body_is_the_senders_fault(api):
    response = api().post("/api/v1/cases", content=b"x", headers={"Content-Type": "multipart/form-data"})
    assert response.status_code == 400
