"""The pages that the palette goes to, and the settings' own navigation."""

from typing import NamedTuple

from workspace.models import Member


class Place(NamedTuple):
    label: str
    route: str
    glyph: str
    also: str = ""  # other words that people look for it by
    for_admins: bool = False

    def is_named(self, start: str) -> bool:
        return any(part.startswith(start.lower()) for part in self.label.lower().split(": "))


_PAGES = [
    Place("Inbox", "inbox", "inbox", "notifications"),
    Place("Issues", "issues", "circle-dot"),
    Place("My issues", "my_issues", "circle-user"),
    Place("Projects", "projects", "box"),
    Place("Review queue", "review", "shield-check", "approvals"),
    Place("Agents", "agents", "bot"),
    Place("New agent", "new_agent", "plus"),
    Place("Apply a manifest", "apply_manifest", "file-text", "yaml"),
    Place("Teams", "teams", "users"),
    Place("New team", "new_team", "plus"),
    Place("Skills", "skills", "book-open"),
    Place("New skill", "new_skill", "plus"),
    Place("Automations", "automations", "zap", "schedules"),
    Place("New automation", "new_automation", "plus"),
    Place("Chats", "chats", "message-circle"),
    Place("Runs", "runs", "activity"),
    Place("Usage", "usage", "chart-column", "costs budget"),
    Place("Runtimes", "runtimes", "monitor", "computers daemon"),
]
_SETTINGS = {
    "Account": [
        Place("Profile", "profile", "circle-user", "password email two-factor 2fa"),
        Place("API tokens", "tokens", "key-round", "mcp assistant"),
    ],
    "Workspace": [
        Place("Members", "members", "users", "invite invitations people"),
        Place("Labels", "labels", "tag"),
        Place("Models", "providers", "brain", "providers keys", for_admins=True),
        Place("Tools", "tools", "wrench", for_admins=True),
    ],
    "Integrations": [
        Place("GitHub", "github", "git-pull-request", for_admins=True),
        Place("Slack", "slack_links", "message-circle"),
        Place("Webhooks", "webhooks", "webhook", for_admins=True),
    ],
    "Data": [
        Place("Import and export", "transfers", "upload", "jira linear csv", for_admins=True),
        Place("Retention", "retention", "clock", for_admins=True),
        Place("Audit log", "audit", "history", for_admins=True),
    ],
}


def settings_for(member: Member) -> list[tuple[str, list[Place]]]:
    groups = (
        (name, [place for place in places if member.is_admin or not place.for_admins])
        for name, places in _SETTINGS.items()
    )
    return [(name, places) for name, places in groups if places]


def places_for(member: Member) -> list[Place]:
    settings = (place for _, places in settings_for(member) for place in places)
    return [*_PAGES, *(place._replace(label=f"Settings: {place.label}") for place in settings)]
