"""Where a person says that skills are."""

import re
from importlib import import_module
from typing import Annotated

from pydantic import AfterValidator, Field

from crewroom.integrations.skills.folders import Found
from workspace.inputs import Input, OneLine, matching


def _https(text: str) -> str:
    url = re.split("[?#]", text)[0].rstrip("/")
    if re.match(r"https://[^/]*@", url):
        raise ValueError("Leave the user name and token out. Upload a private repository's skills as a zip.")
    if not (url.isprintable() and re.fullmatch(r"https://[^\s/]+/.+", url)):
        raise ValueError("Give an address that begins with https://, such as https://github.com/acme/skills.")
    return url


Replace = Annotated[bool, Field(description="Whether to replace skills of the same name.")]
Words = Annotated[str, Field(max_length=500), OneLine, matching(r"[^\x00-\x1f]*", "This holds a hidden character.")]


class Upload(Input):
    name: Words = Field("", description="The file's, for a skill that gives itself no name.")
    replace: Replace = False


class GitSource(Input):
    url: Annotated[str, Field(max_length=1000), OneLine, AfterValidator(_https)]
    folder: Words = ""
    ref: Words = Field("", description="A branch, a tag or a whole commit id. By default, the default branch.")
    replace: Replace = False


def skills_at(source: GitSource) -> Found:
    return import_module("crewroom.integrations.skills.repository").read_repository(source)
