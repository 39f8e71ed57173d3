import gc
import signal
import socket
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.context import open_clinic, reporting_bad_bundle, using_storage
from app.platform.errors import Unavailable

if TYPE_CHECKING:
    from app.platform.clinic import Clinic

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
_FINISH_SECONDS = 20
_IDLE_SECONDS = 130  # longer than proxies keep a connection, or they would reuse one as it closes


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines connect.")] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
) -> None:
    """Serve the pages and the API."""
    from app.platform.logs import start_logging

    start_logging()
    exit_when_told()
    with open_clinic() as clinic:
        serve_clinic(clinic, host, port)


def exit_when_told() -> None:
    """Uvicorn passes SIGTERM on once it has stopped. Its default action would skip closing the clinic."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def serve_clinic(clinic: "Clinic", host: str, port: int) -> None:
    import uvicorn

    from app.access.local.password_links import issue_first_admin_link
    from app.server import create_app

    with using_storage(), reporting_bad_bundle():
        clinic.images.check()
        app = create_app(clinic)
    listener = _listen(host, port)
    url = clinic.settings.public_url or local_url(host, listener.getsockname()[1])
    records = clinic.settings.data_dir.resolve() if clinic.db.is_sqlite else "Postgres"
    typer.echo(f"Lesionwise is at {url}, with its records in {records}")
    if link := issue_first_admin_link(clinic):
        typer.echo(f"Create the first admin with this one-time link:\n{url}{link}")
    # Uvicorn's access log would hold query strings; RequestMiddleware writes ours.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        server_header=False,
        ws="none",
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_lame_duck=clinic.settings.drain_seconds,
        timeout_graceful_shutdown=_FINISH_SECONDS,
    )
    gc.freeze()  # or every full collection would walk all the loaded modules, in the middle of a request
    gc.set_threshold(30_000, 5, 5)  # by default an import spends an eighth of its time collecting
    uvicorn.Server(config).run([listener])


def local_url(host: str = DEFAULT_HOST, port: int = DEFAULT_PORT) -> str:
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Unavailable(f"Cannot listen on port {port}: {error.strerror}. Try --host or --port.") from None
    # Connections inherit this. Without it, an answer's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
