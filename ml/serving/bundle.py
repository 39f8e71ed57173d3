"""A model bundle: a folder of graphs and their manifest, checked whenever it is opened."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ml.schemas.assessment import Scores
from ml.schemas.thresholds import Thresholds
from ml.serving import format_1
from ml.serving.manifest import MANIFEST_FILE, Manifest, Model, version_of
from ml.serving.network import graph_names
from ml.vocabulary import DIAGNOSES, Pathology

SHIPPED_BUNDLE = Path(__file__).parents[1] / "shipped"
BCC_GRAPH = "bcc.onnx"
SELF_TEST_FILE = "self_test.json"
SCORES_FILE = "calibration_scores.json"
FIGURES_FILE = "figures.json"

LABELLED_SCORES = TypeAdapter(list[tuple[Pathology, Scores]])
_JSON_OBJECT = TypeAdapter(dict[str, Any])


class BundleError(Exception):
    """The folder is not a whole, working bundle."""


@dataclass(frozen=True)
class Bundle:
    folder: Path
    version: str
    model: Model

    @property
    def thresholds(self) -> Thresholds:
        return self.model.thresholds

    @property
    def unused_fields(self) -> tuple[str, ...]:
        """Entered fields that the BCC network was not trained on."""
        return self.model.bcc.unused_fields

    def calibration_scores(self) -> list[tuple[Pathology, Scores]]:
        """The scores of the calibration images, without ids, for previewing other thresholds."""
        return LABELLED_SCORES.validate_json((self.folder / SCORES_FILE).read_bytes())


def load_bundle(folder: Path = SHIPPED_BUNDLE) -> Bundle:
    try:
        written = _JSON_OBJECT.validate_json((folder / MANIFEST_FILE).read_bytes())
        manifest = Manifest.model_validate(_in_current_format(written))
        checksums = _checksums(folder, manifest.model)
    except OSError as error:
        raise BundleError(f"{Path(error.filename).name} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top"
        raise BundleError(f"{MANIFEST_FILE} is not valid at {place}: {problem['msg']}.") from error
    for name in sorted({*checksums, *manifest.checksums}):
        if checksums.get(name) != manifest.checksums.get(name):
            raise BundleError(f"{name} is missing or damaged: its checksum differs from the manifest's.")
    if manifest.version != version_of(_canonical(written["model"]), checksums):
        raise BundleError(f"{MANIFEST_FILE} is damaged or was edited: it no longer matches its version.")
    if manifest.model.classes != DIAGNOSES:
        raise BundleError("The bundle was trained on other classes.")
    return Bundle(folder, manifest.version, manifest.model)


def seal_bundle(folder: Path, model: Model) -> Bundle:
    """Writes the manifest for the files now in the folder."""
    checksums = _checksums(folder, model)
    version = version_of(_canonical(model.model_dump(mode="json")), checksums)
    manifest = Manifest(version=version, model=model, checksums=checksums)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return Bundle(folder, version, model)


def _in_current_format(manifest: dict[str, Any]) -> dict[str, Any]:
    try:
        return format_1.upgraded(manifest) if manifest.get("format") == 1 else manifest
    except (KeyError, TypeError, ValueError) as error:
        raise BundleError(f"{MANIFEST_FILE} is not a valid manifest of format 1.") from error


def _canonical(model: object) -> str:
    return json.dumps(model, sort_keys=True)


def _checksums(folder: Path, model: Model) -> dict[str, str]:
    graphs = [name for index in range(model.encoders) for name in graph_names(index)]
    checksums = {}
    for name in (*graphs, BCC_GRAPH, SELF_TEST_FILE, SCORES_FILE, FIGURES_FILE):
        if name != FIGURES_FILE or (folder / name).exists():
            with (folder / name).open("rb") as file:
                checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
