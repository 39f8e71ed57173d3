import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.access.accounts.actor import Role
from app.cli.context import open_clinic, using_storage
from app.cli.serve import local_url
from app.platform.errors import NotFound

if TYPE_CHECKING:
    from app.access.accounts.schemas import PracticeView
    from app.platform.clinic import Clinic

users = typer.Typer(help="People who sign in.", no_args_is_help=True)
keys = typer.Typer(help="API keys.", no_args_is_help=True)
Practice = Annotated[
    str | None, typer.Option(help="A referrer's. With none, they get a practice of their own.")
]


@users.command("create")
def create_user(
    email: str,
    role: Annotated[Role, typer.Option()],
    practice: Practice = None,
    name: Annotated[str | None, typer.Option(help="Shown to colleagues.")] = None,
    password_stdin: Annotated[bool, typer.Option("--password-stdin", help="Read it from stdin.")] = False,
) -> None:
    """Create a user. Without a password, prints a one-time link with which they set their own."""
    from app.access.accounts.schemas import NewUser
    from app.access.local.users import create_user

    new = NewUser(email=email, name=name, role=role, practice=practice)
    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else _ask_password()
    with _open_clinic() as clinic:
        user = create_user(clinic, None, new=new, password=password)
        typer.echo(f"Created the {role} {user.email}{_of_practice(user.practice)}.")
        if password is None:
            _print_password_link(clinic, user.id)


@users.command("reset")
def reset_password(email: str) -> None:
    """Print a one-time link with which a user sets a new password."""
    from app.access.local.users import list_users

    with _open_clinic() as clinic:
        user = next((user for user in list_users(clinic) if user.email == email.lower()), None)
        if user is None:
            raise NotFound("There is no user with this email address.")
        _print_password_link(clinic, user.id)


@keys.command("create")
def create_key(
    name: str,
    role: Annotated[Role, typer.Option()],
    practice: Practice = None,
    read_only: Annotated[bool, typer.Option("--read-only")] = False,
    own_cases_only: Annotated[bool, typer.Option("--own-cases-only", help="Only those it created.")] = False,
) -> None:
    """Create an API key. It is the last line printed, and is not shown again."""
    from app.access.accounts.schemas import NewKey
    from app.access.local.keys import create_key

    new = NewKey(name=name, role=role, practice=practice, read_only=read_only, own_cases_only=own_cases_only)
    with _open_clinic() as clinic:
        key = create_key(clinic, None, new=new)
    typer.echo(
        f"Created the {role} key {key.id}{_of_practice(key.practice)}. It is not shown again:", err=True
    )
    typer.echo(key.token)


@keys.command("list")
def list_keys() -> None:
    """Print each key's id, role, state and name."""
    from app.access.local.keys import list_keys

    with _open_clinic() as clinic:
        for key in list_keys(clinic):
            state = "revoked" if key.disabled_at else "active"
            typer.echo(f"{key.id}  {key.role:9}  {state:7}  {key.name}{_of_practice(key.practice)}")


@keys.command("revoke")
def revoke_key(key_id: UUID) -> None:
    """Stop a key from working, at once and for good."""
    from app.access.local.keys import revoke_key

    with _open_clinic() as clinic:
        typer.echo(f"Revoked {revoke_key(clinic, None, key_id=key_id).name}.")


def _of_practice(practice: "PracticeView | None") -> str:
    return f" (practice: {practice.name})" if practice else ""


def _open_clinic() -> "Clinic":
    """Run from another folder, a command would otherwise make a key or user that the server never sees."""
    with using_storage() as settings:
        if isinstance(settings.database, Path) and not settings.database.exists():
            typer.echo(
                f"Starting a new clinic in {settings.data_dir.resolve()}. "
                "If you have one elsewhere, set LESIONWISE_DATA_DIR.",
                err=True,
            )
    return open_clinic()


def _ask_password() -> str | None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return None
    question = "Password (leave empty for a link)"
    answer: str = typer.prompt(question, "", hide_input=True, confirmation_prompt=True, show_default=False)
    return answer or None


def _print_password_link(clinic: "Clinic", user_id: UUID) -> None:
    from app.access.local.password_links import issue_password_link

    link = issue_password_link(clinic, None, user_id=user_id)
    typer.echo(
        f"Set the password with this one-time link:\n{clinic.settings.public_url or local_url()}{link}"
    )
