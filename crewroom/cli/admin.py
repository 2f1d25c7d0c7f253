"""`crewroom admin`: for whoever can read the data folder. These work while the server runs."""

import fcntl
import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer

from crewroom import data_folder
from crewroom.cli.backups import backup, restore
from crewroom.cli.client import AsJson
from crewroom.cli.installation import ADDRESS_FILE, DataDir, load, open_folder
from crewroom.cli.secret_files import use_secret_files
from crewroom.observing.context import Doing, doing
from workspace.errors import Invalid, NotFound
from workspace.text import counted

app = typer.Typer(help="Manage an installation from its own computer.", no_args_is_help=True)
app.command()(backup)
app.command()(restore)


@app.callback()
def before_any(context: typer.Context) -> None:
    use_secret_files()
    before = doing.set(Doing(command=f"crewroom admin {context.invoked_subcommand}"))  # for the audit log
    context.call_on_close(lambda: doing.reset(before))


@app.command()
def add_user(
    workspace: Annotated[str, typer.Option(metavar="SLUG", help="Made if it is new.")],
    email: Annotated[str, typer.Option()],
    name: Annotated[str, typer.Option()],
    role: Annotated[str, typer.Option(help="owner, admin or member.")] = "member",
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add a person to a workspace, and print an API token for them."""
    slug = workspace.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise Invalid.at("workspace", "Use up to 50 Latin letters, digits and hyphens, such as acme.")
    _open(data_dir)

    from crewroom.actions.credentials import create_token, make_sign_in_link
    from crewroom.actions.workspaces import add_person
    from workspace.forms import Named, Person, RoleChange
    from workspace.inputs import parse
    from workspace.models import Workspace
    from workspace.principal import Principal

    person = parse(Person, {"name": name, "email": email})
    is_new = not Workspace.objects.filter(slug=slug).exists()
    member = add_person(slug=slug, person=person, role=parse(RoleChange, {"role": role}).role)
    token = create_token(by=Principal.of(member), new=Named(name="Made by crewroom admin")).token
    link = make_sign_in_link(member.user)
    if as_json:
        typer.echo(json.dumps({"id": str(member.pk), "token": token, "sign_in_link": link}))
    else:
        where = f"the new workspace {slug}, in {data_folder.locate(data_dir)}," if is_new else slug
        typer.echo(f"{member.actor.name} is in {where} as {member.role}.\nAPI token: {token}\nSign in once at: {link}")


@app.command()
def sign_in_link(email: Annotated[str, typer.Option()], data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Print a link that signs a person in once, so that they can set a new password."""
    _open_existing(data_dir)

    from crewroom.actions.credentials import make_sign_in_link
    from workspace.models import User

    user = User.objects.filter(email=email.strip().lower()).first()
    if user is None:
        raise NotFound(f"No account has the address {email}.")
    link = make_sign_in_link(user)
    typer.echo(json.dumps({"sign_in_link": link}) if as_json else link)


@app.command()
def rotate_key(data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Encrypt agents' secrets under a new key, and forget the former one."""
    _open_existing(data_dir)

    from crewroom.actions.rotation import rotate_encryption_key

    with (data_folder.locate(data_dir) / "rotation.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two at once could each drop the other's key
        moved = rotate_encryption_key()
    told = f"The secrets of {counted(moved, 'agent version')} are under a new key. Back that key up."
    typer.echo(json.dumps({"moved": moved}) if as_json else told)


@app.command()
def new_keys() -> None:
    """Print a new secret key and a new encryption key, as lines for an environment file."""
    for name in ("CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY"):
        typer.echo(f"{name}={data_folder.new_key()}")


def _open_existing(data_dir: Path | None) -> None:
    if not os.environ.get("DATABASE_URL") and not (data_folder.locate(data_dir) / data_folder.DATABASE).exists():
        raise NotFound(f"There is no Crewroom in {data_folder.locate(data_dir)}. Name its folder with --data-dir.")
    _open(data_dir)


def _open(data_dir: Path | None) -> None:
    folder = open_folder(data_dir)
    if (address := folder / ADDRESS_FILE).exists():
        os.environ.setdefault("CREWROOM_PUBLIC_URL", address.read_text())
    load(folder)
