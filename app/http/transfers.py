"""A bundle coming in and the training data going out, alike for pages and the REST API."""

from collections.abc import Iterator

from fastapi import Depends
from fastapi.responses import StreamingResponse

from app.http.body_limit import BodyLimit
from app.platform.inference.archive import MAX_BUNDLE_BYTES, TOO_LARGE

TAKES_BUNDLE = Depends(BodyLimit(MAX_BUNDLE_BYTES, TOO_LARGE))


class ZipDownload(StreamingResponse):
    media_type = "application/zip"

    def __init__(self, content: Iterator[bytes], status_code: int = 200) -> None:
        headers = {"Content-Disposition": 'attachment; filename="lesionwise-training-data.zip"'}
        super().__init__(content, status_code, headers)
