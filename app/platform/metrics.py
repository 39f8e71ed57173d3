"""Prometheus metrics of requests. Labels are route patterns and statuses, never anything a user entered."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_REQUESTS = Counter("lesionwise_requests", "Requests answered.", ["method", "route", "status"])
_SECONDS = Histogram(
    "lesionwise_request_seconds",
    "From a request's first byte to its answer's last.",
    ["method", "route"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
UPLOADS = Gauge("lesionwise_uploads_in_flight", "Uploads being received, waiting or being assessed.")
UPLOAD_BYTES = Gauge("lesionwise_upload_bytes_in_flight", "Their size, as counted against the limit.")
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"))


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    method = method if method in _METHODS else "other"
    _REQUESTS.labels(method, route, status).inc()
    _SECONDS.labels(method, route).observe(seconds)
