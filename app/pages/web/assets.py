"""Style sheets, scripts and icons, at addresses that change with their contents."""

from functools import cache
from pathlib import Path
from zlib import crc32

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC_PATH = "/static"
_FOLDER = Path(__file__).parents[3] / "static"


@cache
def static_url(name: str) -> str:
    return f"{STATIC_PATH}/{name}?v={crc32((_FOLDER / name).read_bytes()):08x}"


class Assets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_FOLDER)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if scope["query_string"].startswith(b"v="):
            response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response
