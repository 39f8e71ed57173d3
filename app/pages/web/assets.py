"""Style sheets, scripts and icons, at addresses that change with their contents, for caching."""

from functools import cache
from zlib import crc32

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app.platform.folders import STATIC

STATIC_PATH = "/static"


@cache
def static_url(name: str) -> str:
    return f"{STATIC_PATH}/{name}?v={crc32((STATIC / name).read_bytes()):08x}"


class Assets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=STATIC)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if scope["query_string"].startswith(b"v="):
            response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response
