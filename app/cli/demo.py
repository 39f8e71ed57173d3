import secrets
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli.context import reporting_bad_bundle
from app.cli.serve import DEFAULT_HOST, DEFAULT_PORT, exit_when_told, serve_clinic
from app.platform.errors import Invalid


def demo(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Of dermoscopic images.")],
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
) -> None:
    """Try a throwaway clinic, filled from your own images with invented patients."""
    from app.features.demo.filling import MOST_IMAGES, ROLES, email_of, fill_clinic
    from app.platform.clinic import Clinic
    from app.platform.inference.files import image_files
    from app.platform.settings import Settings

    if not (files := list(islice(image_files([folder]), MOST_IMAGES))):
        raise Invalid(f"There is no image in {folder}.")
    exit_when_told()
    with TemporaryDirectory(prefix="lesionwise-demo-") as data_dir:
        # Never a real clinic's database or bucket, whatever the environment says.
        settings = Settings(data_dir=Path(data_dir), database_url=None, image_store_url=None, public_url=None)
        with Clinic(settings) as clinic:
            typer.echo(f"Assessing {len(files)} images. A demonstration takes at most {MOST_IMAGES}.")
            password = secrets.token_urlsafe(12)
            with reporting_bad_bundle():
                for file, reason in fill_clinic(clinic, files, password=password):
                    typer.echo(f"Left out {file}: {reason}", err=True)
            typer.echo(f"Log in as {', '.join(map(email_of, ROLES))} with the password {password}")
            typer.echo("Everything is deleted when you stop it with Ctrl+C.")
            serve_clinic(clinic, DEFAULT_HOST, port)
