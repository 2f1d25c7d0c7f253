"""The group itself, and its commands for people, keys and files."""

import fcntl
import json
import os
import re
from typing import Annotated

import typer

from crewroom import data_folder
from crewroom.cli.admin.accounts import change_email, check_sso, reset_two_factor, sign_in_link
from crewroom.cli.admin.backups import backup, backup_keys, restore
from crewroom.cli.client import AsJson
from crewroom.cli.installation import (
    DataDir,
    open_existing,
    open_folder,
    open_installation,
    opening_database,
    reach_database,
    require_installation,
    set_up,
)
from crewroom.cli.secret_files import use_secret_files
from crewroom.observing.context import Doing, doing
from workspace.errors import Conflict, Invalid, NotFound
from workspace.text import counted

app = typer.Typer(help="Manage an installation from its own computer.", no_args_is_help=True)
app.command()(backup)
app.command()(restore)
app.command()(backup_keys)
app.command()(sign_in_link)
app.command()(reset_two_factor)
app.command()(change_email)
app.command()(check_sso)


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
    same_person: Annotated[
        bool, typer.Option("--same-person", help="An account that someone made with this address is theirs.")
    ] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add a person to a workspace, and print an API token for them."""
    slug = workspace.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise Invalid.at("workspace", "Use up to 50 Latin letters, digits and hyphens, such as acme.")
    open_installation(data_dir)

    from crewroom.actions.credentials import create_token, make_sign_in_link
    from crewroom.actions.workspaces import add_person
    from workspace.account_forms import Named, Person, RoleChange
    from workspace.inputs import parse
    from workspace.models import Workspace
    from workspace.principal import Principal

    person = parse(Person, {"name": name, "email": email})
    is_new = not Workspace.objects.filter(slug=slug).exists()
    member = add_person(slug=slug, person=person, role=parse(RoleChange, {"role": role}).role, same_person=same_person)
    token = create_token(by=Principal.of(member), new=Named(name="operator-issued")).token
    link = make_sign_in_link(member.user)
    if as_json:
        typer.echo(json.dumps({"id": str(member.pk), "token": token, "sign_in_link": link}))
    else:
        where = f"the new workspace {slug}, in {data_folder.locate(data_dir)}," if is_new else slug
        typer.echo(f"{member.actor.name} is in {where} as {member.role}.\nAPI token: {token}\nSign in once at: {link}")


@app.command()
def rotate_key(data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Encrypt all stored secrets under a new key, and forget the former one."""
    open_existing(data_dir)

    from crewroom.actions.rotation import rotate_encryption_key

    with (data_folder.locate(data_dir) / "rotation.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two at once could each drop the other's key
        moved = rotate_encryption_key()
    told = f"The secrets of {counted(moved, 'record')} are under a new key. Back that key up."
    typer.echo(json.dumps({"moved": moved}) if as_json else told)


@app.command()
def erase_lost_secrets(
    data_dir: DataDir = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase them. Without this, they are only listed.")] = False,
) -> None:
    """Erase the secrets that were saved under a lost encryption key, so that they can be entered again."""
    open_existing(data_dir)

    from crewroom.actions import lost_secrets

    if not (found := lost_secrets.erase_lost_secrets(dry_run=not yes)):
        typer.echo("The encryption key opens every stored secret.")
    elif yes:
        typer.echo("\n".join(["Erased:", *(f"- {lost.what}. {lost.to_do}" for lost in found)]))
    else:
        typer.echo("\n".join(["The encryption key here doesn't open:", *(f"- {lost.what}" for lost in found)]))
        typer.echo("Nothing was changed. If the key that does is really lost, add --yes to erase them for good.")


@app.command()
def adopt_files(
    data_dir: DataDir = None,
    allow_gaps: Annotated[bool, typer.Option("--allow-gaps", help="Accept that the files it lacks are lost.")] = False,
) -> None:
    """Make this data folder or bucket the database's own, in place of the former one. Stop the servers first."""
    require_installation(data_folder.locate(data_dir))
    with opening_database():
        set_up(open_folder(data_dir))
        reach_database()

        from crewroom.actions.belonging import take_over_places, this_installation
        from crewroom.actions.deployment import faults_in_keys
        from crewroom.backups import schema
        from crewroom.backups.making import missing_files
        from workspace.storage import store

        schema.require_usable()
        if not this_installation():
            raise NotFound("There is no Crewroom in this database yet.")
        if os.environ.get("DATABASE_URL") and (faults := faults_in_keys()):
            raise Conflict("\n".join(faults))
        store().check()
        if (missing := missing_files()) and not allow_gaps:
            raise Conflict(
                f"Nothing was changed: {store().place} lacks {counted(len(missing), 'file')} that the database names, "
                f"such as {missing[0]}. Copy them there. If they are lost, add --allow-gaps."
            )
        take_over_places()
    typer.echo("\n".join([f"Files are now kept in {store().place}.", *(f"Lost: {key}" for key in missing)]))


@app.command()
def new_keys() -> None:
    """Print a new secret key and a new encryption key, as lines for an environment file."""
    for name in ("CREWROOM_SECRET_KEY", "CREWROOM_ENCRYPTION_KEY"):
        typer.echo(f"{name}={data_folder.new_key()}")
