"""The request that handlers get, which reads its body in two ways of its own."""

from typing import Any

from fastapi import HTTPException, Request
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser

from app.http.large_json import media_type_of
from app.http.strict_json import parse_json
from app.platform.errors import Invalid


class GuardedRequest(Request):
    async def json(self) -> Any:
        try:
            return parse_json(await self.body())
        except Invalid as refusal:  # FastAPI lets only its own exception out of a body
            raise HTTPException(refusal.status) from refusal

    async def _get_form(self, **limits: Any) -> FormData:
        """Starlette sends every file over 1 MB to disk, whatever room there is."""
        if self._form is None and media_type_of(self) == "multipart/form-data":
            parser = MultiPartParser(self.headers, self.stream(), **limits)
            parser.spool_max_size = self.state.upload_ticket.bytes_in_memory
            try:
                self._form = await parser.parse()
            except MultiPartException as error:
                raise HTTPException(400, error.message) from None
        return await super()._get_form(**limits)
