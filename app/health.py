"""Probes for a load balancer or container engine."""

from typing import Literal

from sqlalchemy import select

from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC
from app.http.routing import api_router
from app.schemas import View

router = api_router("Health", prefix="/health")


class Health(View):
    status: Literal["ok"] = "ok"


@router.get("/live", dependencies=[PUBLIC])
async def live() -> Health:
    return Health()


@router.get("/ready", dependencies=[PUBLIC])
def ready(clinic: ThisClinic) -> Health:
    """The model is loaded and the database answers."""
    clinic.model.current()
    with clinic.db.read() as session:
        session.execute(select(1))
    return Health()
