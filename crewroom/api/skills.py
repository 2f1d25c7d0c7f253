from datetime import datetime
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents.materials import NewSkill, SkillChanges, SkillChoice
from agents.models import Skill
from agents.pins import IndexedFile, indexes_of, text_of
from crewroom.actions.skills import add_skills, create_skill, delete_skill, update_skill
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import A_FILE, BYTES, Endpoint, lists, reply
from crewroom.bodies import body_of
from crewroom.integrations.skills.catalogue import catalogue, from_catalogue
from crewroom.integrations.skills.folders import MAX_BYTES, Found
from crewroom.integrations.skills.sources import GitSource, Upload, skills_at
from crewroom.integrations.skills.uploads import skills_in_file
from crewroom.shapes import Shape
from crewroom.skill_files import digest_at, stored_download, zip_download
from workspace.inputs import Input


class SkillShape(Shape):
    id: UUID
    name: str
    description: str
    digest: str
    author: UUID
    source: str
    created_at: datetime
    updated_at: datetime


class WholeSkillShape(SkillShape):
    license: str
    compatibility: str
    metadata: dict[str, str]
    content_md: str
    files: list[IndexedFile]


class AddedSkillShape(SkillShape):
    outcome: Literal["created", "updated", "unchanged"]


class AddedSkills(BaseModel):
    skills: list[AddedSkillShape]
    notes: list[str] = Field(description="What was left out, and why.")


class SkillCatalogue(BaseModel):
    results: list[NewSkill]
    next: None = None


class FileWanted(Input):
    path: str


class SkillEndpoint(Endpoint):
    def skill(self, id: UUID) -> Skill:
        return get_object_or_404(Skill.objects.visible_to(self.by), pk=id)

    def show(self, skill: Skill, status: int = 200) -> Response:
        [index] = indexes_of(skill.workspace_id, [skill.pin])
        content = {"content_md": text_of(skill.workspace_id, index), "files": index.files}
        return reply(WholeSkillShape.of(skill, **index.front_matter, **content), status)

    def add(self, found: Found, *, replace: bool, source: str = "") -> Response:
        added = add_skills(by=self.by, skills=found.skills, replace=replace, source=source)
        shapes = [AddedSkillShape.of(each.skill, outcome=each.outcome) for each in added]
        return reply(AddedSkills(skills=shapes, notes=found.notes), 201)


class Skills(SkillEndpoint):
    @lists(SkillShape)
    def get(self, request: Request) -> Response:
        return self.page(Skill.objects.visible_to(self.by), "created_at", SkillShape.each)

    @extend_schema(request=NewSkill, responses={201: WholeSkillShape})
    def post(self, request: Request) -> Response:
        return self.show(create_skill(by=self.by, new=self.body(NewSkill)), 201)


class OneSkill(SkillEndpoint):
    @extend_schema(responses=WholeSkillShape)
    def get(self, request: Request, id: UUID) -> Response:
        return self.show(self.skill(id))

    @extend_schema(request=SkillChanges, responses=WholeSkillShape)
    def patch(self, request: Request, id: UUID) -> Response:
        return self.show(update_skill(by=self.by, skill=self.skill(id), changes=self.body(SkillChanges)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        delete_skill(by=self.by, skill=self.skill(id))
        return Response(status=204)


class OneFile(SkillEndpoint):
    @extend_schema(parameters=[OpenApiParameter("path", required=True)], responses=A_FILE)
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        pin, wanted = self.skill(id).pin, self.query(FileWanted).path
        return stored_download(self.by.workspace_id, digest_at(self.by.workspace_id, pin, wanted), wanted)


class Zip(SkillEndpoint):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        return zip_download(self.by.workspace_id, self.skill(id).pin)


class Uploads(SkillEndpoint):
    def before_post(self, **kwargs: Any) -> None:
        self._found = skills_in_file(self._file, self.query(Upload).name)

    def content(self) -> bytes:
        return self._file

    @cached_property
    def _file(self) -> bytes:
        return body_of(self.request._request, MAX_BYTES, "An upload")

    @extend_schema(
        request=BYTES,
        parameters=[OpenApiParameter("name"), OpenApiParameter("replace", bool)],
        responses={201: AddedSkills},
    )
    def post(self, request: Request) -> Response:
        """The body is a zip of one skill or several, or a SKILL.md."""
        return self.add(self._found, replace=self.query(Upload).replace)


class Imports(SkillEndpoint):
    def before_post(self, **kwargs: Any) -> None:
        self._found = skills_at(self.body(GitSource))

    @extend_schema(request=GitSource, responses={201: AddedSkills})
    def post(self, request: Request) -> Response:
        """From a public git repository, over https."""
        source = self.body(GitSource)
        return self.add(self._found, replace=source.replace, source=source.url)


class Catalogue(SkillEndpoint):
    @extend_schema(responses=SkillCatalogue)
    def get(self, request: Request) -> Response:
        return reply(SkillCatalogue(results=list(catalogue().values())))

    @extend_schema(request=SkillChoice, responses={201: WholeSkillShape})
    def post(self, request: Request) -> Response:
        """Adds one to the workspace."""
        [added] = add_skills(by=self.by, skills=[from_catalogue(self.body(SkillChoice).name)], replace=False)
        return self.show(added.skill, 201)


routes = [
    path("skills", Skills.as_view()),
    path("skills/catalogue", Catalogue.as_view()),
    path("skills/uploads", Uploads.as_view()),
    path("skills/imports", Imports.as_view()),
    path("skills/<uuid:id>", OneSkill.as_view()),
    path("skills/<uuid:id>/file", OneFile.as_view()),
    path("skills/<uuid:id>/zip", Zip.as_view()),
]
