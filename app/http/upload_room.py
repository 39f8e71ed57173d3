"""How many uploads, and how many bytes of them, one server holds at a time."""

import threading
from dataclasses import dataclass

from app.platform.metrics import UPLOAD_BYTES, UPLOADS

_ALWAYS_IN_MEMORY = 2**20
_QUIET_BYTES = 32 * 2**20


class UploadRoom:
    def __init__(self, *, places: int, max_bytes: int) -> None:
        self._free_places, self._free_bytes = places, max_bytes
        self._max_bytes = max_bytes
        self._lock = threading.Lock()

    @property
    def is_quiet(self) -> bool:
        return self._max_bytes - self._free_bytes <= _QUIET_BYTES

    def take(self, places: int, size: int) -> bool:
        """Negative amounts give back."""
        with self._lock:
            if places > self._free_places or size > self._free_bytes:
                return False
            self._free_places -= places
            self._free_bytes -= size
        UPLOADS.inc(places)
        UPLOAD_BYTES.inc(size)
        return True


@dataclass
class Ticket:
    """One request's share of the room, which it keeps until its answer has been sent."""

    room: UploadRoom
    places: int = 0
    size: int = 0

    @property
    def bytes_in_memory(self) -> int:
        """Of the body. The rest waits on disk, which is slower, so that a flood of photos needs no memory."""
        return max(self.size if self.room.is_quiet else 0, _ALWAYS_IN_MEMORY)

    def grow_to(self, size: int) -> bool:
        if self.places and size <= self.size:
            return True
        if admitted := self.room.take(1 - self.places, size - self.size):
            self.places, self.size = 1, size
        return admitted

    def give_back(self) -> None:
        if self.places:
            self.room.take(-self.places, -self.size)
