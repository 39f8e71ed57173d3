"""Finding the image that a table's row names."""

import filecmp
import os
from collections import defaultdict
from pathlib import Path

from ml.tables.image_names import IMAGE_SUFFIXES, image_id_of
from ml.tables.table import Row, TableError, quoted


class ImageFolder:
    """The images in a folder and its subfolders, by file name without suffix, in any letter case."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise TableError(f"The image folder {folder} does not exist.")
        self._folder = folder
        self._paths: dict[str, list[Path]] = defaultdict(list)
        for parent, _, names in os.walk(folder, followlinks=True):
            for name in names:
                path = Path(parent, name)
                if path.suffix.lower() in IMAGE_SUFFIXES:
                    self._paths[image_id_of(name).casefold()].append(path)

    def find(self, image_id: str, row: Row) -> Path:
        paths = sorted(self._paths.get(image_id.casefold(), ()))
        if not paths:
            raise row.error(f"No image named {quoted(image_id)} is in {self._folder}.")
        first, *others = [path for path in paths if path.stem == image_id] or paths
        for other in others:
            if not filecmp.cmp(first, other, shallow=False):
                raise row.error(f"{quoted(image_id)} could be {first} or {other}. Rename or remove one.")
        return first
