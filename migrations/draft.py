"""Draft a migration from the difference between the models and the migrations: `make migration NAME=...`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from alembic.operations.ops import UpgradeOps
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Enum, False_, True_, TypeDecorator

from app.platform.folders import MIGRATIONS
from app.platform.storage.database import Database
from app.platform.storage.migrate import migrate
from app.tables import METADATA


def missing_operations(connection: Connection) -> UpgradeOps:
    """What it would take to make this database match every feature's models."""
    operations = produce_migrations(MigrationContext.configure(connection), METADATA).upgrade_ops
    assert operations is not None
    return operations


def _render_plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """A migration must not depend on application code, which changes after it is written."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl!r}"
    if kind == "type" and isinstance(item, Enum):
        return f"sa.String({item.length})"
    if kind == "server_default" and isinstance(getattr(item, "arg", None), False_ | True_):
        return f"sa.{item.arg}()"  # not 0 or 1, which Postgres refuses
    return False


def draft(name: str, scratch: Path) -> None:
    db = Database(scratch / "draft.db")
    migrate(db)
    with db.engine.connect() as connection:
        operations = missing_operations(connection)
    code = render_python_code(operations, render_as_batch=True, render_item=_render_plain_type)
    upgrades = "\n".join(line for line in code.splitlines() if "# ###" not in line).strip()
    scripts = ScriptDirectory(MIGRATIONS, file_template="%(rev)s")
    heads = scripts.get_heads()
    title = name.replace("_", " ").capitalize() + "."
    scripts.generate_revision(name, title, head=heads or "base", upgrades=upgrades, imports="")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        draft(sys.argv[1], Path(folder))
