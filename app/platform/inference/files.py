"""Assessing files on disk with every core, storing nothing."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from app.platform.inference.file_results import FileResult
from app.platform.inference.known_facts import completed, dicom_facts
from ml.photos.decode import MAX_BYTES, decode
from ml.photos.photo import PhotoError
from ml.schemas.presentation import Presentation
from ml.serving.assessor import Assessor
from ml.serving.bundle import Bundle
from ml.serving.cores import CORES
from ml.tables.image_names import IMAGE_SUFFIXES


def image_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A named file is taken whatever its name. A folder gives its images, hidden ones aside, in order."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.suffix.lower() in IMAGE_SUFFIXES and not hidden and not file.is_dir():
                yield file


def assess_files(bundle: Bundle, files: Iterable[tuple[Path, Presentation]]) -> Iterator[FileResult]:
    """Results in the order of the files, each as soon as it is ready."""
    # A thread per core, each running the model alone, does more than all cores on one image at a time.
    assessor = Assessor(bundle, threads=1)
    cores = CORES
    under_way: deque[Future[FileResult]] = deque()
    with ThreadPoolExecutor(cores) as workers:
        for path, presentation in files:
            under_way.append(workers.submit(_assess_file, assessor, path, presentation))
            if len(under_way) > 2 * cores:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def _assess_file(assessor: Assessor, path: Path, presentation: Presentation) -> FileResult:
    name = os.fsencode(path).decode(errors="replace")
    try:
        with path.open("rb") as file:
            photo = decode(file.read(MAX_BYTES + 1))
    except OSError as error:
        return FileResult(file=name, error=f"The file cannot be read: {error.strerror}.")
    except PhotoError as error:
        return FileResult(file=name, error=error.message)
    return FileResult(
        file=name, assessment=assessor.assess(photo, completed(presentation, dicom_facts(photo)))
    )
