"""Commands that copy or repair a whole clinic."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.context import open_clinic, using_storage

if TYPE_CHECKING:
    from app.features.backup.transfer import Transfer


def backup(folder: Annotated[Path, typer.Argument(help="A new or empty folder.", file_okay=False)]) -> None:
    """Copy every record and image into a folder, while the clinic goes on running."""
    from app.features.backup.backup import back_up

    with using_storage() as settings:
        _report("Backed up", back_up(settings, folder), f" to {folder}")


def restore(
    folder: Annotated[Path, typer.Argument(help="Made by `backup`.", exists=True, file_okay=False)],
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup's checksums.")] = False,
    accept_damaged: Annotated[
        bool, typer.Option("--accept-damaged", help="Go on even if some images are missing or damaged.")
    ] = False,
) -> None:
    """Fill an empty clinic from a backup of this or an earlier release."""
    from app.features.backup.backup import refuse_if_damaged, restore
    from app.features.backup.backup_folder import BackupFolder

    with using_storage() as settings:
        if check:
            manifest = BackupFolder(folder).read_manifest()
            refuse_if_damaged(BackupFolder(folder))
            typer.echo(f"The backup of {manifest.taken_at:%Y-%m-%d %H:%M} UTC is whole.")
        else:
            _report("Restored", restore(settings, folder, accept_damaged=accept_damaged), f" from {folder}")


def move() -> None:
    """Move a clinic from its data folder to LESIONWISE_DATABASE_URL, LESIONWISE_IMAGE_STORE_URL or both."""
    from app.features.backup.move import move

    with using_storage() as settings:
        transfer = move(settings)
    _report("Moved", transfer)
    left = {"lesionwise.db": transfer.rows, "images": settings.image_store_url}
    old = " and ".join(str(settings.data_dir / name) for name, moved in left.items() if moved)
    typer.echo(f"Once the clinic works, delete the old copy, which erasure cannot reach: {old}")


def rebuild() -> None:
    """Work out every case's conclusion, lists and place in the queue again, from what is on record."""
    from app.chart.rebuild import rebuild_charts

    with open_clinic() as clinic:
        cases, changed = rebuild_charts(clinic)
    typer.echo(f"Rebuilt the charts (cases: {cases:,}, changed: {changed:,}).")


def _report(verb: str, transfer: "Transfer", where: str = "") -> None:
    counts = f"cases: {transfer.rows.get('cases', 0):,}, rows: {sum(transfer.rows.values()):,}, "
    typer.echo(f"{verb} the clinic{where} ({counts if transfer.rows else ''}files: {transfer.files:,}).")
    if transfer.damaged:
        typer.echo("But these files were missing, or no longer match their checksums:", err=True)
        typer.echo("\n".join(object_id.hex for object_id in transfer.damaged), err=True)
        raise typer.Exit(1)
