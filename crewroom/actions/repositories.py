"""A project's git repositories. Only admins set them: daemons reach them with their owners' credentials."""

from django.utils import timezone

from crewroom import git_address
from crewroom.actions import audit, events
from crewroom.actions.github_links import unlink
from crewroom.actions.writing import acting, require_admin
from workspace.errors import Invalid
from workspace.forms import NewRepository, RepositoryChanges
from workspace.models import Audited, Project, Repository
from workspace.principal import Principal

MAX_REPOSITORIES = 10


def add_repository(*, by: Principal, new: NewRepository) -> Repository:
    with acting(by):
        require_admin(by, "add a repository")
        if (project := Project.objects.visible_to(by).filter(pk=new.project).first()) is None:
            raise Invalid.at("project", "There is no project with this id.")
        if project.repositories.current().count() >= MAX_REPOSITORIES:
            raise Invalid.at("address", f"A project can have at most {MAX_REPOSITORIES} repositories.")
        # One that comes back finds its branches again.
        former = project.repositories.filter(address=new.address, removed_at__isnull=False).first()
        repository = former or Repository(project=project)
        repository.removed_at = None
        return _save(by, repository, new, Audited.REPOSITORY_ADDED)


def update_repository(*, by: Principal, repository: Repository, changes: RepositoryChanges) -> Repository:
    with acting(by):
        require_admin(by, "change a repository")
        repository = Repository.objects.get(pk=repository.pk)
        before = repository.address
        _save(by, repository, changes, Audited.REPOSITORY_CHANGED)
        if not git_address.is_same_place(repository.address, before):  # its pushes now go elsewhere
            repository.branches.update(pushed="")
            unlink(by, repository)
        return repository


def remove_repository(*, by: Principal, repository: Repository) -> None:
    with acting(by):
        require_admin(by, "remove a repository")
        Repository.objects.filter(pk=repository.pk).update(removed_at=timezone.now())
        unlink(by, repository)
        audit.record(by, Audited.REPOSITORY_REMOVED, repository.name, repository.pk, address=repository.address)
        events.announce(by.workspace_id, "projects")


def _save(by: Principal, repository: Repository, changes: RepositoryChanges, act: Audited) -> Repository:
    given = RepositoryChanges.model_fields if isinstance(changes, NewRepository) else changes.model_fields_set
    changed = sorted(name for name in given if getattr(repository, name) != getattr(changes, name))
    for name in changed:
        setattr(repository, name, getattr(changes, name))
    if fault := git_address.fault_in(repository.address):
        raise Invalid.at("address", fault)
    if repository.project.repositories.current().filter(address=repository.address).exclude(pk=repository.pk).exists():
        raise Invalid.at("address", "The project has this repository already.")
    repository.name = git_address.name_of(repository.address)
    repository.save()
    if changed or act == Audited.REPOSITORY_ADDED:
        audit.record(by, act, repository.name, repository.pk, address=repository.address, settings=changed)
    events.announce(by.workspace_id, "projects")
    return repository
