"""What a repository's address may be, and where its pull requests are opened. Pure; the daemon uses it too."""

import re
from urllib.parse import quote, urlencode

_HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_URL = re.compile(rf"(?P<scheme>https?|ssh|git)://(?:(?P<user>\w[^@/\s]*)@)?{_HOST}(?P<port>:\d+)?/(?P<path>[^\s?#]+)")
_SCP = re.compile(rf"(?P<user>\w[\w.-]*)@{_HOST}:(?P<path>[\w/~][^\s?#]*)")
_LONGEST_USER = 30  # a longer one is a token


def is_local(address: str) -> bool:
    return address.startswith(("/", "~/"))


def fault_in(address: str) -> str:
    """Git would take other forms for options, or for commands to run."""
    parts = _URL.fullmatch(address) or _SCP.fullmatch(address)
    if not (address.isprintable() and (parts or is_local(address))):
        return "Give an https:// or ssh:// URL, git@host:path, or a path that begins with / or ~/."
    if parts and parts["user"] and (":" in parts["user"] or len(parts["user"]) > _LONGEST_USER):
        return "Leave the password or token out. The daemon uses the git credentials of its computer's owner."
    return ""


def name_of(address: str) -> str:
    last = re.split("[/:]", address.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]+", "-", last, flags=re.ASCII).strip(".-")[:60] or "repository"


def place_of(address: str) -> tuple[str, str]:
    """Its host's web site, and its path there. Both are empty for a path on a computer."""
    parts = (url := _URL.fullmatch(address)) or _SCP.fullmatch(address)
    if not parts:
        return "", ""
    host, is_web = parts["host"].lower(), bool(url and url["scheme"].startswith("http"))
    site = f"{parts['scheme']}://{host}{parts['port'] or ''}" if is_web else f"https://{host}"
    site = re.sub(r"//(alt)?ssh\.", "//", site)  # their hosts for SSH on port 443
    return site, parts["path"].strip("/").removesuffix(".git")


def is_same_place(address: str, other: str) -> bool:
    """Also if one is reached by HTTPS and the other by SSH."""
    return address == other or place_of(address) == place_of(other) != ("", "")


def pull_request_link(address: str, *, branch: str, into: str, title: str) -> str:
    """Empty unless the host's name says that it is GitHub or GitLab."""
    site, path = place_of(address)
    page = f"{site}/{quote(path, safe='/%')}"
    if "github" in site:
        compared = f"{into}...{branch}" if into else branch
        return f"{page}/compare/{quote(compared)}?{urlencode({'quick_pull': 1, 'title': title})}"
    if "gitlab" in site:
        fields = {"source_branch": branch, "target_branch": into, "title": title}
        return f"{page}/-/merge_requests/new?" + urlencode({f"merge_request[{k}]": v for k, v in fields.items() if v})
    return ""
