"""The workspace's skills: the list, one skill, and its files."""

from collections import defaultdict
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path

from agents.materials import MAX_FILE_BYTES, NewSkill, SkillChanges, SkillFile, as_saved, text_in
from agents.models import Agent, Skill, StoredFile
from agents.pins import indexes_of, text_of
from crewroom.actions.skills import create_skill, delete_skill, put_skill_file, update_skill
from crewroom.bodies import body_of
from crewroom.skill_files import digest_at, stored_download, zip_download
from crewroom.web import skill_sources
from crewroom.web.agent_materials import MAX_EDITED
from crewroom.web.pages import Window, done, go, in_workspace, posted, show
from workspace.inputs import parse
from workspace.principal import Principal


def _skill(by: Principal, id: UUID) -> Skill:
    return get_object_or_404(Skill.objects.visible_to(by).select_related("author"), pk=id)


def _agents(by: Principal) -> list[Agent]:
    return list(Agent.objects.visible_to(by).active().with_details().order_by("actor__name"))


@in_workspace("GET")
def skill_list(request: HttpRequest, by: Principal) -> HttpResponse:
    window = Window(request, Skill.objects.visible_to(by).select_related("author").order_by("name"), 100)
    users = defaultdict(list)
    for agent in _agents(by):
        for pin in agent.config.skills:
            users[pin.name].append(agent)
    rows = [(skill, users[skill.name]) for skill in window.rows]
    return show(request, by, "skills/list.html", window=window, rows=rows, notes=skill_sources.take_notes(request))


@in_workspace("GET")
def detail(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    skill, agents = _skill(by, id), _agents(by)
    [index] = indexes_of(by.workspace_id, [skill.pin])
    users = [(agent, pin) for agent in agents for pin in agent.config.skills if pin.name == skill.name]
    changeable = set(Agent.objects.changeable_by(by).filter(is_built_in=False).values_list("pk", flat=True))
    return show(
        request,
        by,
        "skills/detail.html",
        skill=skill,
        index=index,
        text=text_of(by.workspace_id, index),
        may_edit=skill.is_editable_by(by),
        users=[(agent, pin == skill.pin, pin in agent.accepted_version.config.skills) for agent, pin in users],
        others=[agent for agent in agents if agent.pk in changeable and agent not in dict(users)],
        notes=skill_sources.take_notes(request),
    )


@in_workspace("GET", "POST")
def edit(request: HttpRequest, by: Principal, id: UUID | None = None) -> HttpResponse:
    skill = _skill(by, id) if id else None
    if request.method == "GET":
        text = text_of(by.workspace_id, indexes_of(by.workspace_id, [skill.pin])[0]) if skill else ""
        return show(request, by, "skills/form.html", skill=skill, text=text)
    if skill:
        skill = update_skill(by=by, skill=skill, changes=posted(request, SkillChanges))
    else:
        skill = create_skill(by=by, new=posted(request, NewSkill))
    return go(request, "skill", by.member.workspace.slug, skill.pk)


@in_workspace("POST")
def delete(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    delete_skill(by=by, skill=(skill := _skill(by, id)))
    messages.info(request, f"{skill.name} is deleted.")
    return go(request, "skills", by.member.workspace.slug)


@in_workspace("GET")
def download(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    pin = _skill(by, id).pin
    if wanted := request.GET.get("path"):
        return stored_download(by.workspace_id, digest_at(by.workspace_id, pin, wanted), wanted)
    return zip_download(by.workspace_id, pin)


@in_workspace("GET", "POST")
def file(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    skill, at = _skill(by, id), request.GET.get("path", "")
    if request.method == "POST":
        put_skill_file(by=by, skill=skill, path=at, new=posted(request, SkillFile))
        return done("skills")
    content = StoredFile.objects.content(by.workspace_id, digest_at(by.workspace_id, skill.pin, at)) if at else b""
    text = text_in(content) if len(content) <= MAX_EDITED else None
    return show(request, by, "skills/file.html", skill=skill, path=at, text=text, may_edit=skill.is_editable_by(by))


@in_workspace("POST")
def upload_file(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    """The body is the file."""
    skill, name = _skill(by, id), request.GET.get("name", "")
    content = as_saved(name, body_of(request, MAX_FILE_BYTES, "A file"))
    put_skill_file(by=by, skill=skill, path=name, new=parse(SkillFile, {"path": name, **SkillFile.given(content)}))
    return done("skills")


@in_workspace("POST")
def remove_file(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    put_skill_file(by=by, skill=_skill(by, id), path=request.GET.get("path", ""), new=None)
    return done("skills")


routes = [
    path("skills", skill_list, name="skills"),
    path("skills/new", edit, name="new_skill"),
    path("skills/<uuid:id>", detail, name="skill"),
    path("skills/<uuid:id>/edit", edit, name="edit_skill"),
    path("skills/<uuid:id>/delete", delete, name="delete_skill"),
    path("skills/<uuid:id>/download", download, name="download_skill"),
    path("skills/<uuid:id>/file", file, name="skill_file"),
    path("skills/<uuid:id>/file/upload", upload_file, name="upload_skill_file"),
    path("skills/<uuid:id>/file/remove", remove_file, name="remove_skill_file"),
]
