"""The web application: every router, and how each adapter shows an error."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app import health
from app.accounts import api as accounts_api
from app.accounts import pages as accounts_pages
from app.cases import api as cases_api
from app.cases import pages as cases_pages
from app.clinic import Clinic
from app.errors import AppError
from app.http.envelope import Envelope
from app.http.failures import FailureHandler, Renderer
from app.http.problems import problem_response
from app.review import api as review_api
from app.review import pages as review_pages
from app.web.assets import STATIC_PATH, Assets
from app.web.error_pages import error_page

ROUTERS = (
    cases_api.router,
    review_api.router,
    accounts_api.router,
    health.router,
    cases_pages.router,
    review_pages.router,
    accounts_pages.router,
)
ERROR_RENDERERS: dict[str, Renderer] = {
    "/api/": problem_response,
    "/health/": problem_response,
    "": error_page,
}


def create_app(clinic: Clinic) -> FastAPI:
    clinic.model.current()  # refuse to start without a working bundle
    app = FastAPI(
        title="Lesionwise",
        version=version("lesionwise"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # both load scripts from another host
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.clinic = clinic
    on_failure = FailureHandler(ERROR_RENDERERS)
    for expected in (AppError, RequestValidationError, HTTPException):
        app.add_exception_handler(expected, on_failure)
    app.add_middleware(Envelope, on_failure=on_failure)
    for router in ROUTERS:
        app.include_router(router)
    app.mount(STATIC_PATH, Assets())
    return app
