from fastapi import Request, Response

from app.http.permissions import PUBLIC
from app.http.routing import page_router
from app.http.urls import OPENAPI_PATH
from app.pages.web.responses import render

router = page_router()


@router.get("/api/docs", dependencies=[PUBLIC])
def show_api_docs(request: Request) -> Response:
    return render(request, "api_docs/reference.html", description=OPENAPI_PATH)
