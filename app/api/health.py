"""Probes for a load balancer or container engine."""

from typing import Literal

from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC
from app.http.routing import api_router
from app.platform.schemas import View

router = api_router("Health", prefix="/health")


class Health(View):
    status: Literal["ok"] = "ok"


@router.get("/live", dependencies=[PUBLIC])
async def live() -> Health:
    """The process answers. It depends on nothing else, so an outage causes no restarts."""
    return Health()


@router.get("/ready", dependencies=[PUBLIC])
def ready(clinic: ThisClinic) -> Health:
    """The database and the image store answer, and a model is loaded."""
    clinic.model.current()  # asks the database which
    clinic.images.check()
    return Health()
