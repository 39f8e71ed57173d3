from secrets import compare_digest

from fastapi import Request
from fastapi.responses import PlainTextResponse
from prometheus_client import REGISTRY, generate_latest

from app.features.dashboard.metrics import ClinicMetrics
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC
from app.http.routing import api_router
from app.platform.errors import NotSignedIn

router = api_router("Operations", prefix="")


@router.get("/metrics", dependencies=[PUBLIC], response_class=PlainTextResponse, include_in_schema=False)
def read_metrics(request: Request, clinic: ThisClinic) -> bytes:
    """It has its own token, since any API key would also let the scraper read cases."""
    token, sent = clinic.settings.metrics_token, request.headers.get("Authorization", "")
    if not (token and compare_digest(sent.encode(), f"Bearer {token.get_secret_value()}".encode())):
        raise NotSignedIn("Set LESIONWISE_METRICS_TOKEN, and send it as `Authorization: Bearer TOKEN`.")
    return generate_latest(REGISTRY) + generate_latest(ClinicMetrics(clinic))
