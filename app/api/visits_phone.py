"""All that a phone can do with a visit's link."""

from typing import Annotated

from fastapi import Header, Request
from starlette.concurrency import run_in_threadpool

from app.api.uploads import ImageUpload, openapi_body, with_upload
from app.chart.schemas.visits import PhonePhoto, PhoneSession
from app.chart.visits import phone
from app.http.dependencies import ThisClinic
from app.http.large_json import TAKES_ENCODED_IMAGE
from app.http.permissions import SIGNED_BODY
from app.http.routing import api_router

router = api_router("Visits")
PhoneToken = Annotated[str, Header(description="What follows the # in the link. No key is needed.")]


@router.post("/phone", dependencies=[SIGNED_BODY])
def connect_phone(clinic: ThisClinic, phone_token: PhoneToken = "") -> PhoneSession:
    """Tell the visit that a phone has opened its link."""
    return phone.admit_phone(clinic, token=phone_token).session


@router.post(
    "/phone/photos",
    status_code=201,
    dependencies=[SIGNED_BODY, TAKES_ENCODED_IMAGE],
    openapi_extra=openapi_body(ImageUpload),
)
async def add_phone_photo(request: Request, clinic: ThisClinic, phone_token: PhoneToken = "") -> PhonePhoto:
    """Add a photo to the tray of the link's visit. The answer holds nothing of the patient or the result."""
    admitted = await run_in_threadpool(phone.admit_phone, clinic, token=phone_token, uploading=True)
    return await with_upload(
        request, ImageUpload, lambda sent: phone.add_from_phone(clinic, admitted, image=sent.image)
    )
