"""Adding skills from the catalogue, an upload or a git repository."""

from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, reverse

from agents.models import Skill
from crewroom.actions.skills import add_skills
from crewroom.bodies import body_of
from crewroom.integrations.skills.catalogue import catalogue, from_catalogue
from crewroom.integrations.skills.folders import MAX_BYTES, Found
from crewroom.integrations.skills.sources import GitSource, Upload, skills_at
from crewroom.integrations.skills.uploads import skills_in_file, skills_in_folder
from crewroom.web.pages import at_most_once, done, go, in_workspace, posted, regions_in, show
from workspace.inputs import parse
from workspace.principal import Principal
from workspace.text import counted

_NOTES = "skill_notes"  # in the session, for the page that follows an import
_OUTCOMES = {"created": "added", "updated": "replaced", "unchanged": "there already"}


@in_workspace("GET")
def catalogue_page(request: HttpRequest, by: Principal) -> HttpResponse:
    if name := request.GET.get("name"):
        skill = from_catalogue(name)
        has_it = Skill.objects.visible_to(by).filter(name=name).exists()
        return show(request, by, "skills/preview.html", index=skill, text=skill.content_md, may_add=not has_it)
    added = dict(Skill.objects.visible_to(by).filter(name__in=catalogue()).values_list("name", "pk"))
    rows = [{"skill": s, "group": s.metadata["group"], "added": added.get(name)} for name, s in catalogue().items()]
    return show(request, by, "skills/catalogue.html", rows=rows)


@in_workspace("POST")
def add_from_catalogue(request: HttpRequest, by: Principal) -> HttpResponse:
    [added] = add_skills(by=by, skills=[from_catalogue(request.GET.get("name", ""))], replace=False)
    return done("skills", toast=f"{added.skill.name} is in the workspace.")


@in_workspace("GET", "POST", fetches=True)
def import_skills(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "GET":
        return show(request, by, "skills/import.html")
    source = posted(request, GitSource)
    found = skills_at(source)
    return at_most_once(
        request, by, lambda: go(request, _add(request, by, found, replace=source.replace, source=source.url))
    )


@in_workspace("POST")
def upload(request: HttpRequest, by: Principal) -> HttpResponse:
    """The body is a file; or, with no name, a folder."""
    sent, content = parse(Upload, request.GET.dict()), body_of(request, MAX_BYTES, "An upload")
    found = skills_in_file(content, sent.name) if sent.name else skills_in_folder(content)
    return JsonResponse({"address": _add(request, by, found, replace=sent.replace)})


def take_notes(request: HttpRequest) -> list[str]:
    """Those of the last import, once, and for a whole page only."""
    return [] if regions_in(request) else list(request.session.pop(_NOTES, []))


def _add(request: HttpRequest, by: Principal, found: Found, *, replace: bool, source: str = "") -> str:
    """Returns the address to go to."""
    added, slug = add_skills(by=by, skills=found.skills, replace=replace, source=source), by.member.workspace.slug
    outcomes = Counter(_OUTCOMES[each.outcome] for each in added)
    messages.info(request, ", ".join(f"{counted(number, 'skill')} {how}" for how, number in outcomes.items()) + ".")
    request.session[_NOTES] = found.notes
    return reverse("skills", args=[slug]) if added[1:] else reverse("skill", args=[slug, added[0].skill.pk])


routes = [
    path("skills/catalogue", catalogue_page, name="skill_catalogue"),
    path("skills/catalogue/add", add_from_catalogue, name="add_catalogue_skill"),
    path("skills/import", import_skills, name="import_skills"),
    path("skills/upload", upload, name="upload_skills"),
]
