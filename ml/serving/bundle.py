"""A model bundle: a folder of graphs and their manifest, checked whenever it is opened."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ml.schemas.assessment import Scores
from ml.schemas.thresholds import Thresholds
from ml.serving.manifest import MANIFEST_FILE, Manifest, Model, version_of
from ml.serving.network import ENCODER_GRAPH, HEADS_GRAPH
from ml.vocabulary import DIAGNOSES, Diagnosis

SHIPPED_BUNDLE = Path(__file__).parents[1] / "shipped"
BCC_GRAPH = "bcc.onnx"
SELF_TEST_FILE = "self_test.json"
SCORES_FILE = "calibration_scores.json"
FIGURES_FILE = "figures.json"
_REQUIRED_FILES = (ENCODER_GRAPH, HEADS_GRAPH, BCC_GRAPH, SELF_TEST_FILE, SCORES_FILE)

LABELLED_SCORES = TypeAdapter(list[tuple[Diagnosis, Scores]])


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

    def calibration_scores(self) -> list[tuple[Diagnosis, Scores]]:
        """The scores of the calibration images, without ids, for previewing other thresholds."""
        return LABELLED_SCORES.validate_json((self.folder / SCORES_FILE).read_bytes())


def load_bundle(folder: Path = SHIPPED_BUNDLE) -> Bundle:
    try:
        written = (folder / MANIFEST_FILE).read_bytes()
        manifest = Manifest.model_validate_json(written)
        checksums = _checksums(folder)
    except OSError as error:
        raise BundleError(f"{Path(error.filename).name} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the top"
        raise BundleError(f"{MANIFEST_FILE} is not valid at {place}: {problem['msg']}.") from error
    for name in sorted({*checksums, *manifest.checksums}):
        if checksums.get(name) != manifest.checksums.get(name):
            raise BundleError(f"{name} is missing or damaged: its checksum differs from the manifest's.")
    if manifest.version != version_of(_canonical(json.loads(written)["model"]), checksums):
        raise BundleError(f"{MANIFEST_FILE} is damaged or was edited: it no longer matches its version.")
    if manifest.model.classes != DIAGNOSES:
        raise BundleError("The bundle was trained on other classes.")
    return Bundle(folder, manifest.version, manifest.model)


def seal_bundle(folder: Path, model: Model) -> Bundle:
    """Writes the manifest for the files now in the folder."""
    checksums = _checksums(folder)
    version = version_of(_canonical(model.model_dump(mode="json")), checksums)
    manifest = Manifest(version=version, model=model, checksums=checksums)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return Bundle(folder, version, model)


def _canonical(model: object) -> str:
    return json.dumps(model, sort_keys=True)


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for name in (*_REQUIRED_FILES, FIGURES_FILE):
        if name in _REQUIRED_FILES or (folder / name).exists():
            with (folder / name).open("rb") as file:
                checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
