"""Where GitHub's API is for a repository's address. Pure."""

import re

from crewroom import git_address

API = "https://api.github.com"
_NAME = re.compile(r"(?!\.+/)[\w.-]{1,99}/(?!\.+$)[\w.-]{1,100}", re.ASCII)


def name_on_github(address: str) -> str:
    """Its owner/name, or nothing if the address isn't of that form."""
    path = git_address.place_of(address)[1]
    return path if _NAME.fullmatch(path) else ""


def usual_api_of(address: str) -> str:
    """For GitHub itself, for Enterprise Cloud on ghe.com, and else for an Enterprise Server."""
    site = git_address.place_of(address)[0]
    host = site.partition("://")[2].removeprefix("www.")
    return API if host == "github.com" else f"https://api.{host}" if host.endswith(".ghe.com") else f"{site}/api/v3"
