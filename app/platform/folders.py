"""The application's own folders: inside `app` in a wheel, and beside it in a checkout."""

from pathlib import Path

_APP = Path(__file__).parents[1]
_ROOT = _APP if (_APP / "templates").is_dir() else _APP.parent

MIGRATIONS = _ROOT / "migrations"
STATIC = _ROOT / "static"
TEMPLATES = _ROOT / "templates"
