"""FastAPI dependencies that many handlers share."""

from typing import Annotated

from fastapi import Depends, Header, Request

from app.platform.clinic import Clinic
from app.platform.schemas import Label


def clinic_of(request: Request) -> Clinic:
    clinic: Clinic = request.app.state.clinic
    return clinic


async def _clinic(request: Request) -> Clinic:  # async, or FastAPI would spend a thread on it
    return clinic_of(request)


ThisClinic = Annotated[Clinic, Depends(_clinic)]
IdempotencyKey = Annotated[
    Label | None, Header(description="Any unique text. Sending it again gives the same case.")
]
