"""`lesionwise train` and `lesionwise evaluate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from app.cli.context import reporting_bad_bundle
from app.platform.errors import Invalid, Unavailable
from ml.serving.recipe import RECIPES, Part, Recipe

Sources = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...",
        exists=True,
        help="Tables of diagnoses, or folders that hold one and its images (HAM10000, ISIC, MILK10k).",
    ),
]
Images = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="The images of a table, if not beside it.")
]
Splits = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A table of image_id, split and lesion_group."),
]
Findings = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A table of findings, if they are not in DATA."),
]
ClinicalPhotos = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="Photos taken without a dermatoscope.")
]


def train(
    sources: Sources,
    out: Annotated[Path, typer.Option(help="Gets the new bundle in bundle/, and checkpoints.")] = Path(
        "runs/train"
    ),
    part: Annotated[
        Part,
        typer.Option(
            help="heads: heads and thresholds, in minutes. bcc: the BCC network alone. second: the second "
            "encoder, in hours on a CPU. all: both encoders."
        ),
    ] = Part.HEADS,
    images: Images = None,
    splits: Splits = None,
    findings: Findings = None,
    findings_note: Annotated[str, typer.Option(help="Who or what recorded them, for the model card.")] = "",
    clinical_photos: ClinicalPhotos = None,
    base: Annotated[
        Path | None, typer.Option(help="The bundle to take the other parts from; the shipped one by default.")
    ] = None,
    recipe: Annotated[str, typer.Option(help="full, quick or a JSON file.")] = "full",
    seed: Annotated[int | None, typer.Option(min=0, max=2**31, help="Instead of the recipe's.")] = None,
    epochs: Annotated[
        float | None, typer.Option(min=0.01, help="Of the second encoder. Raise it to carry a run further.")
    ] = None,
) -> None:
    """Train a model bundle. Run it again to resume."""
    with _reporting_faults():
        from ml.evaluation.figures import record_figures
        from ml.serving.bundle import SHIPPED_BUNDLE, load_bundle
        from ml.training.datasets import read_datasets
        from ml.training.pipeline import train

        chosen = _recipe(recipe).model_copy(update={} if seed is None else {"seed": seed})
        chosen = chosen.with_second_epochs(epochs) if epochs else chosen
        base_bundle = load_bundle(base or SHIPPED_BUNDLE)
        if base_bundle.folder.resolve() == (out / "bundle").resolve():
            raise Invalid("--out would overwrite the base bundle. Choose another folder.")
        data = read_datasets(
            sources,
            images=images,
            splits=splits,
            findings=findings,
            clinical_photos=clinical_photos,
            findings_note=findings_note,
            need_images=part is not Part.BCC,
        )
        bundle = train(data, part=part, recipe=chosen, base=base_bundle, work=out, out=out / "bundle")
        record_figures(bundle, data)
    if not bundle.thresholds.benign_melanoma_risk:
        typer.echo(
            "There were too few cancers to set safe thresholds: no lesion will be called likely benign."
        )
    typer.echo(f"Bundle {bundle.version} is in {bundle.folder}")


def evaluate(
    sources: Sources,
    out: Annotated[Path, typer.Option(help="Gets report.html, report.json and model-card.md.")] = Path(
        "runs/evaluate"
    ),
    bundle: Annotated[Path | None, typer.Option(help="The shipped one by default.")] = None,
    images: Images = None,
    splits: Splits = None,
    findings: Findings = None,
    clinical_photos: ClinicalPhotos = None,
    every_image: Annotated[
        bool, typer.Option("--every-image", help="Test on all the images: the bundle has seen none of them.")
    ] = False,
    papers: Annotated[
        bool, typer.Option(help="Repeat the EMCD and BCC papers' experiments, which trains networks.")
    ] = True,
    pad_ufes: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="PAD-UFES-20's metadata.csv, for the BCC study."),
    ] = None,
) -> None:
    """Measure a bundle on the test split, exactly as it is served."""
    with _reporting_faults():
        from ml.evaluation.report import write_report
        from ml.serving.bundle import SHIPPED_BUNDLE, load_bundle
        from ml.training.datasets import read_datasets

        data = read_datasets(
            sources, images=images, splits=splits, findings=findings, clinical_photos=clinical_photos
        )
        write_report(
            load_bundle(bundle or SHIPPED_BUNDLE),
            data.as_test() if every_image else data,
            out,
            papers=papers and not every_image,
            pad_ufes=pad_ufes,
        )
    typer.echo(f"The report is {out / 'report.html'}")


def _recipe(name: str) -> Recipe:
    if name in RECIPES:
        return RECIPES[name]
    if not Path(name).is_file():
        raise Invalid(f"The recipe must be {', '.join(RECIPES)} or a JSON file, not {name}.")
    return Recipe.model_validate_json(Path(name).read_bytes())


@contextmanager
def _reporting_faults() -> Iterator[None]:
    from ml.tables.reader import TableError
    from ml.training.datasets import DataError

    try:
        with reporting_bad_bundle():
            yield
    except (DataError, TableError) as error:
        raise Invalid(str(error)) from None
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"{error.name} is missing. Install the train extra: pip install '.[train]'"
        ) from None
