"""The web application: every router, all background work, and how each adapter shows an error."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.concurrency import contextmanager_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.access.sso.provider import configured_provider
from app.api import accounts as accounts_api
from app.api import audit as audit_api
from app.api import batches as batches_api
from app.api import care as care_api
from app.api import cases as cases_api
from app.api import cds_hooks, description, health
from app.api import dashboard as dashboard_api
from app.api import ehrs as ehrs_api
from app.api import erasure as erasure_api
from app.api import follow_up as follow_up_api
from app.api import histology as histology_api
from app.api import letters as letters_api
from app.api import metrics as metrics_api
from app.api import models as models_api
from app.api import notifications as notifications_api
from app.api import patients as patients_api
from app.api import photos as photos_api
from app.api import review as review_api
from app.api import smart as smart_api
from app.api import visits as visits_api
from app.api import visits_phone as phone_api
from app.api import webhooks as webhooks_api
from app.chart.rebuild import finish_upgrade
from app.chart.visits.placing import file_forgotten_photos
from app.features.backup.sweep import sweep_orphans
from app.features.batches.assessing import ASSESSING
from app.features.batches.ending import prune_batches
from app.features.erasure.leftovers import clear_leftovers
from app.features.notifications.clock import prune_notices, raise_timed_alerts
from app.features.notifications.mailroom import MAILING
from app.features.similar.indexing import INDEXING, keep_index
from app.features.webhooks.delivering import DELIVERING, prune_deliveries
from app.fhir import api as fhir_api
from app.fhir.responses import operation_outcome
from app.fhir.write_back.job import WRITING_BACK
from app.http.failures import FailureHandler, Renderer
from app.http.middleware import RequestMiddleware
from app.http.problems import problem_response
from app.http.upload_limiter import UploadLimiter
from app.pages import accounts as accounts_pages
from app.pages import api_docs as api_docs_pages
from app.pages import audit as audit_pages
from app.pages import batches as batches_pages
from app.pages import care as care_pages
from app.pages import cases as cases_pages
from app.pages import dashboard as dashboard_pages
from app.pages import ehr_launch, visits_actions
from app.pages import ehrs as ehrs_pages
from app.pages import erasure as erasure_pages
from app.pages import follow_up as follow_up_pages
from app.pages import histology as histology_pages
from app.pages import letters as letters_pages
from app.pages import models as models_pages
from app.pages import new_case as new_case_pages
from app.pages import notifications as notifications_pages
from app.pages import patient_records as patient_records_pages
from app.pages import patients as patients_pages
from app.pages import referrals as referrals_pages
from app.pages import review as review_pages
from app.pages import smart as smart_pages
from app.pages import sso as sso_pages
from app.pages import users as users_pages
from app.pages import visits as visits_pages
from app.pages import webhooks as webhooks_pages
from app.pages.web.assets import STATIC_PATH, Assets
from app.pages.web.error_pages import error_page
from app.platform.clinic import Clinic
from app.platform.errors import AppError
from app.platform.jobs.job import Chore
from app.platform.jobs.lifecycle import background_work

ROUTERS = (
    cases_api.router,
    review_api.router,
    accounts_api.router,
    patients_api.router,
    visits_api.router,
    phone_api.router,
    care_api.router,
    letters_api.router,
    photos_api.router,
    follow_up_api.router,
    histology_api.router,
    dashboard_api.router,
    audit_api.router,
    models_api.router,
    erasure_api.router,
    webhooks_api.router,
    notifications_api.router,
    batches_api.router,
    smart_api.router,
    smart_api.oauth_router,
    ehrs_api.router,
    ehrs_api.keys_router,
    cds_hooks.router,
    fhir_api.router,
    metrics_api.router,
    health.router,
    description.router,
    new_case_pages.router,  # before the cases, or "new" would be read as an id
    cases_pages.router,
    review_pages.router,
    referrals_pages.router,
    accounts_pages.router,
    users_pages.router,
    patients_pages.router,
    patient_records_pages.router,
    visits_pages.router,
    visits_actions.router,
    care_pages.router,
    follow_up_pages.router,
    letters_pages.router,
    histology_pages.router,
    dashboard_pages.router,
    audit_pages.router,
    models_pages.router,
    erasure_pages.router,
    webhooks_pages.router,
    notifications_pages.router,
    batches_pages.router,
    smart_pages.router,
    sso_pages.router,
    ehrs_pages.router,
    ehr_launch.router,
    api_docs_pages.router,
)
JOBS = (ASSESSING, MAILING, DELIVERING, WRITING_BACK, INDEXING)
CHORES = (
    Chore(keep_index),
    Chore(clear_leftovers),
    Chore(raise_timed_alerts),
    Chore(prune_notices, minute="45"),
    Chore(sweep_orphans, minute="*/10"),
    Chore(file_forgotten_photos, minute="*/10"),
    Chore(prune_deliveries, minute="41"),
    Chore(prune_batches, minute="43"),
)
ERROR_RENDERERS: dict[str, Renderer] = {
    "/fhir": operation_outcome,
    **dict.fromkeys(
        ("/api/", "/health/", "/metrics", "/oauth/", "/.well-known/", "/cds-services"), problem_response
    ),
    "": error_page,
}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with contextmanager_in_threadpool(background_work(app.state.clinic, jobs=JOBS, chores=CHORES)):
        yield


def create_app(clinic: Clinic) -> FastAPI:
    clinic.model.current()  # refuse to start without a working bundle
    finish_upgrade(clinic)
    app = FastAPI(
        title="Lesionwise",
        description=description.OVERVIEW,
        generate_unique_id_function=lambda route: route.name,
        version=version("lesionwise"),
        lifespan=_lifespan,
        openapi_url=None,  # app/api/description.py serves a fuller one
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.clinic = clinic
    app.state.sso = configured_provider()
    on_failure = FailureHandler(ERROR_RENDERERS)
    for expected in (AppError, RequestValidationError, HTTPException):
        app.add_exception_handler(expected, on_failure)
    settings = clinic.settings
    uploads = UploadLimiter(
        max_uploads=settings.inference_capacity, max_bytes=settings.upload_megabytes << 20
    )
    app.add_middleware(RequestMiddleware, on_failure=on_failure, uploads=uploads)
    for router in ROUTERS:
        app.include_router(router)
    app.mount(STATIC_PATH, Assets())
    return app
