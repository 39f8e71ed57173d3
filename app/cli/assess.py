import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.context import reporting_bad_bundle
from app.platform.errors import Invalid
from app.platform.inference.file_results import COLUMNS, FileResult
from app.platform.spreadsheet import SpreadsheetWriter
from ml.schemas.presentation import Presentation


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


def assess(
    paths: Annotated[list[Path], typer.Argument(help="Images, and folders of images.")],
    metadata: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="CSV or Excel; `image_id` is the file's stem."),
    ] = None,
    output: Annotated[OutputFormat, typer.Option("--format")] = OutputFormat.TABLE,
) -> None:
    """Assess images without storing anything. Exits with 1 if any file could not be assessed."""
    from tqdm import tqdm

    from app.platform.inference.files import assess_files, image_files
    from app.platform.settings import Settings
    from ml.serving.bundle import SHIPPED_BUNDLE, load_bundle

    files = list(image_files(paths))
    if not files:
        raise Invalid("No images were found there.")
    presentations = _look_up(files, metadata) if metadata else [Presentation()] * len(files)
    failed = False
    with reporting_bad_bundle():
        bundle = load_bundle(Settings().bundle_dir or SHIPPED_BUNDLE)
        results = assess_files(bundle, zip(files, presentations, strict=True))
        show = _printer(output, files)
        # On a terminal the results are their own progress.
        for result in tqdm(results, total=len(files), unit="image", disable=sys.stdout.isatty() or None):
            show(result)
            sys.stdout.flush()
            failed |= result.error is not None
    raise typer.Exit(int(failed))


def _look_up(files: list[Path], metadata: Path) -> list[Presentation]:
    from ml.tables.image_names import image_id_of
    from ml.tables.metadata import read_presentations
    from ml.tables.reader import TableError

    try:
        table = read_presentations(metadata)
    except TableError as error:
        raise Invalid(str(error)) from None
    any_case = {image_id.casefold(): presentation for image_id, presentation in table.items()}
    ids = [image_id_of(file.name) for file in files]
    found = [table.get(image_id) or any_case.get(image_id.casefold()) for image_id in ids]
    if missing := [file for file, presentation in zip(files, found, strict=True) if presentation is None]:
        typer.echo(
            f"{metadata} has no row for {len(missing)} of {len(files)} images, such as {missing[0].name}. "
            "They are assessed on the image alone.",
            err=True,
        )
    return [presentation or Presentation() for presentation in found]


def _printer(output: OutputFormat, files: list[Path]) -> Callable[[FileResult], None]:
    if output is OutputFormat.JSONL:
        return lambda result: print(result.as_json())
    if output is OutputFormat.CSV:
        writer = SpreadsheetWriter(sys.stdout, COLUMNS)
        return lambda result: writer.write(result.as_row())
    width = max(len(str(file)) for file in [*files, "File"])
    line = f"{{:{width}}}  {{:13}}  {{:>11}}  {{:5}}  {{}}".format
    print(line("File", "Outcome", "Cancer risk", "Refer", "Why"))
    return lambda result: print(line(*_table_cells(result)))


def _table_cells(result: FileResult) -> tuple[str | None, ...]:
    name = "".join(character if character.isprintable() else "?" for character in result.file)
    if (assessment := result.assessment) is None:
        return name, "Error", "", "", result.error
    risk = "" if assessment.cancer_risk is None else f"{assessment.cancer_risk:.1%}"
    why = " ".join([assessment.summary, *(reason.message for reason in assessment.reasons)])
    return name, assessment.outcome.label, risk, "yes" if assessment.refer_to_expert else "no", why
