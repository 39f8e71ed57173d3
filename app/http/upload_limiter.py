"""The limit on how many uploads, and how many bytes of them, one server holds at a time."""

import threading
from dataclasses import dataclass

from app.platform.metrics import UPLOAD_BYTES, UPLOADS


class UploadLimiter:
    def __init__(self, *, max_uploads: int, max_bytes: int) -> None:
        self._free_uploads, self._free_bytes = max_uploads, max_bytes
        self._lock = threading.Lock()

    def reserve(self, uploads: int, size: int) -> bool:
        """Returns False if either limit would be exceeded. Negative amounts release."""
        with self._lock:
            if uploads > self._free_uploads or size > self._free_bytes:
                return False
            self._free_uploads -= uploads
            self._free_bytes -= size
        UPLOADS.inc(uploads)
        UPLOAD_BYTES.inc(size)
        return True


@dataclass
class Reservation:
    """One request's share of the limits. It grows as the body arrives, and lasts until the answer is sent."""

    limiter: UploadLimiter
    uploads: int = 0
    size: int = 0

    def grow_to(self, size: int) -> bool:
        if self.uploads and size <= self.size:
            return True
        if admitted := self.limiter.reserve(1 - self.uploads, size - self.size):
            self.uploads, self.size = 1, size
        return admitted

    def release(self) -> None:
        if self.uploads:
            self.limiter.reserve(-self.uploads, -self.size)
