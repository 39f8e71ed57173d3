"""The web application: every router, and how each adapter shows an error."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app import health
from app.accounts import api as accounts_api
from app.accounts import pages as accounts_pages
from app.api_docs import pages as api_docs_pages
from app.api_docs.description import OVERVIEW
from app.audit import api as audit_api
from app.audit import pages as audit_pages
from app.batches import api as batches_api
from app.batches import pages as batches_pages
from app.care import api as care_api
from app.care import pages as care_pages
from app.cases import api as cases_api
from app.cases import pages as cases_pages
from app.clinic import Clinic
from app.dashboard import api as dashboard_api
from app.dashboard import pages as dashboard_pages
from app.erasure import api as erasure_api
from app.erasure import pages as erasure_pages
from app.errors import AppError
from app.fhir import api as fhir_api
from app.fhir.responses import operation_outcome
from app.governance import api as governance_api
from app.governance import pages as governance_pages
from app.histology import api as histology_api
from app.histology import pages as histology_pages
from app.http.envelope import Envelope
from app.http.failures import FailureHandler, Renderer
from app.http.problems import problem_response
from app.operations import api as operations_api
from app.patients import api as patients_api
from app.patients import pages as patients_pages
from app.review import api as review_api
from app.review import pages as review_pages
from app.smart import api as smart_api
from app.sso import pages as sso_pages
from app.sso.provider import configured_provider
from app.web.assets import STATIC_PATH, Assets
from app.web.error_pages import error_page
from app.webhooks import api as webhooks_api
from app.webhooks import pages as webhooks_pages

ROUTERS = (
    cases_api.router,
    review_api.router,
    accounts_api.router,
    patients_api.router,
    care_api.router,
    histology_api.router,
    dashboard_api.router,
    audit_api.router,
    governance_api.router,
    erasure_api.router,
    webhooks_api.router,
    batches_api.router,
    smart_api.router,
    fhir_api.router,
    operations_api.router,
    health.router,
    cases_pages.router,
    review_pages.router,
    accounts_pages.router,
    patients_pages.router,
    care_pages.router,
    histology_pages.router,
    dashboard_pages.router,
    audit_pages.router,
    governance_pages.router,
    erasure_pages.router,
    webhooks_pages.router,
    batches_pages.router,
    sso_pages.router,
    api_docs_pages.router,
)
ERROR_RENDERERS: dict[str, Renderer] = {
    "/fhir": operation_outcome,
    **dict.fromkeys(("/api/", "/health/", "/metrics", "/oauth/", "/.well-known/"), problem_response),
    "": error_page,
}


def create_app(clinic: Clinic) -> FastAPI:
    clinic.model.current()  # refuse to start without a working bundle
    app = FastAPI(
        title="Lesionwise",
        description=OVERVIEW,
        generate_unique_id_function=lambda route: route.name,
        version=version("lesionwise"),
        openapi_url=None,  # app/api_docs serves it, and a page that needs no other host
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.clinic = clinic
    app.state.sso = configured_provider()
    on_failure = FailureHandler(ERROR_RENDERERS)
    for expected in (AppError, RequestValidationError, HTTPException):
        app.add_exception_handler(expected, on_failure)
    app.add_middleware(Envelope, on_failure=on_failure)
    for router in ROUTERS:
        app.include_router(router)
    app.mount(STATIC_PATH, Assets())
    return app
