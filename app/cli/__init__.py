"""The `lesionwise` command. Each command imports what it needs when it runs, so that all start quickly."""

import sys

import typer
from pydantic import ValidationError

from app.cli import accounts, assess, demo, models, serve, storage
from app.platform.errors import AppError, Invalid

cli = typer.Typer(
    help="Decision support for skin lesions that knows when to ask. Not a cleared medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(serve.serve)
cli.command()(demo.demo)
cli.command()(assess.assess)
cli.command()(models.train)
cli.command()(models.evaluate)
cli.command()(storage.backup)
cli.command()(storage.restore)
cli.command()(storage.move)
cli.command()(storage.rebuild)
cli.add_typer(accounts.users, name="users")
cli.add_typer(accounts.keys, name="keys")


def main() -> None:
    try:
        cli()
    except ValidationError as error:
        sys.exit(f"Error: {_explain(error)}")
    except AppError as error:
        sys.exit(f"Error: {error.message}")


def _explain(error: ValidationError) -> str:
    """Names a setting as the operator wrote it."""
    from pydantic_settings import BaseSettings

    prefixes = {kind.__name__: kind.model_config["env_prefix"] for kind in BaseSettings.__subclasses__()}
    faults = error.errors()
    if prefix := prefixes.get(error.title):
        for fault in faults:
            fault["loc"] = tuple(
                name if name.isupper() else prefix + name.upper() for name in map(str, fault["loc"])
            )
    return Invalid.from_pydantic(faults, whole=f"{prefix}*" if prefix else error.title).message
