from typing import Annotated

from fastapi import Query

from app.features.dashboard import figures
from app.features.dashboard.schemas import Dashboard, DashboardQuery
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import api_router

router = api_router("Dashboard")


@router.get("/dashboard")
def read_dashboard(clinic: ThisClinic, actor: Admin, query: Annotated[DashboardQuery, Query()]) -> Dashboard:
    """Volume, referrals, turnaround, accuracy against histology, and drift."""
    return figures.read_dashboard(clinic, query=query)
