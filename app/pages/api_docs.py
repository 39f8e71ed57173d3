from fastapi import Request, Response
from fastapi.responses import JSONResponse

from app.api.description import describe
from app.http.permissions import PUBLIC
from app.http.routing import API_PREFIX, page_router
from app.http.urls import TOKEN_PATH, public_url
from app.pages.web.responses import render

router = page_router()
DESCRIPTION_PATH = f"{API_PREFIX}/openapi.json"


@router.get(DESCRIPTION_PATH, dependencies=[PUBLIC])
def read_description(request: Request) -> Response:
    return JSONResponse(describe(request.app, token_url=public_url(request, TOKEN_PATH)))


@router.get("/api/docs", dependencies=[PUBLIC])
def show_api_docs(request: Request) -> Response:
    return render(request, "api_docs/reference.html", description=DESCRIPTION_PATH)
