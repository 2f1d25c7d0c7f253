"""Every operation of the API, by subject: the scopes that a person's token needs for it, and its summary.

One that isn't here needs every scope. The OpenAPI document and the reference pages follow this order.
"""

import re
from dataclasses import dataclass
from functools import cache

from django.http import HttpRequest

from workspace.scopes import EVERY_SCOPE, Scope, Scopes

ANY: Scopes = frozenset()  # or no person's token is involved
READ, WRITE, RUN = frozenset({Scope.READ}), frozenset({Scope.WRITE}), frozenset({Scope.RUN})
MANAGE, PAIR, ADMIN = frozenset({Scope.MANAGE}), frozenset({Scope.PAIR}), frozenset({Scope.ADMIN})


@dataclass(frozen=True)
class Subject:
    name: str
    description: str
    operations: dict[str, tuple[Scopes, str]]


SUBJECTS = [
    Subject(
        "Issues",
        "A write that may start agents gives `runs` and `refused`. Without `agents:run` it is saved, and starts none.",
        {
            "GET /v1/issues": (READ, "List or search issues"),
            "POST /v1/issues": (WRITE, "Create an issue"),
            "GET /v1/issues/{key}": (READ, "Get an issue"),
            "PATCH /v1/issues/{key}": (WRITE, "Change an issue"),
            "GET /v1/issues/{key}/history": (READ, "List an issue's changes"),
            "POST /v1/issues/{key}/place": (WRITE, "Move an issue in the manual order"),
            "POST /v1/issues/{key}/subscription": (WRITE, "Follow an issue, or stop"),
            "POST /v1/bulk-edits": (WRITE, "Change many issues, all or none"),
        },
    ),
    Subject(
        "Comments and files",
        "Comments are Markdown. `@slug` mentions a person, or starts an agent or a team.",
        {
            "GET /v1/issues/{key}/comments": (READ, "List an issue's comments, oldest first"),
            "POST /v1/issues/{key}/comments": (WRITE, "Post a comment"),
            "PATCH /v1/issues/{key}/comments/{id}": (WRITE, "Edit your comment"),
            "DELETE /v1/issues/{key}/comments/{id}": (WRITE, "Delete a comment"),
            "POST /v1/issues/{key}/comments/{id}/reactions": (WRITE, "Add or remove a reaction"),
            "GET /v1/issues/{key}/attachments": (READ, "List an issue's attachments"),
            "POST /v1/issues/{key}/attachments": (WRITE, "Attach a file"),
            "GET /v1/issues/{key}/attachments/{id}": (READ, "Download an attachment"),
            "DELETE /v1/issues/{key}/attachments/{id}": (WRITE, "Remove an attachment"),
        },
    ),
    Subject(
        "Projects and views",
        "What issues are sorted by, and your own inbox.",
        {
            "GET /v1/projects": (READ, "List projects"),
            "POST /v1/projects": (WRITE, "Create a project"),
            "GET /v1/projects/{id}": (READ, "Get a project"),
            "PATCH /v1/projects/{id}": (WRITE, "Change or archive a project"),
            "GET /v1/labels": (READ, "List labels"),
            "POST /v1/labels": (WRITE, "Create a label"),
            "PATCH /v1/labels/{id}": (WRITE, "Rename or recolour a label"),
            "DELETE /v1/labels/{id}": (ADMIN, "Delete a label"),
            "GET /v1/views": (READ, "List saved views"),
            "POST /v1/views": (WRITE, "Save a view"),
            "DELETE /v1/views/{id}": (WRITE, "Delete a saved view"),
            "GET /v1/inbox": (READ, "List your notifications"),
            "PATCH /v1/inbox/{id}": (WRITE, "Mark a notification as read or archived"),
        },
    ),
    Subject(
        "Agents",
        "An agent that is hidden from you is a 404. Each change makes a version.",
        {
            "GET /v1/agents": (READ, "List agents"),
            "POST /v1/agents": (MANAGE, "Create an agent"),
            "GET /v1/agents/{id}": (READ, "Get an agent"),
            "PATCH /v1/agents/{id}": (MANAGE, "Change an agent"),
            "POST /v1/agents/{id}/archive": (MANAGE, "Archive an agent"),
            "POST /v1/agents/{id}/restore": (MANAGE, "Restore an archived agent"),
            "POST /v1/agents/{id}/clone": (MANAGE, "Clone an agent"),
            "POST /v1/agents/{id}/adopt": (MANAGE | ADMIN, "Adopt an agent whose owner has left"),
            "GET /v1/agents/{id}/versions": (READ, "List an agent's versions"),
            "POST /v1/agents/{id}/versions/{number}/accept": (MANAGE, "Accept someone else's change"),
            "POST /v1/agents/{id}/versions/{number}/reject": (MANAGE, "Reject someone else's change"),
            "POST /v1/agents/{id}/versions/{number}/restore": (MANAGE, "Go back to a version"),
            "GET /v1/catalogue": (READ, "List the built-in agents and teams"),
            "GET /v1/tools": (READ, "List the tools that an agent can be given"),
        },
    ),
    Subject(
        "Runs",
        "A run is one piece of an agent's work. No token can answer an approval.",
        {
            "POST /v1/agents/{id}/runs": (RUN, "Run an agent on an input"),
            "POST /v1/files": (RUN, "Upload a file for a run or a batch"),
            "GET /v1/runs": (READ, "List runs, newest first"),
            "GET /v1/runs/{id}": (READ, "Get a run and its result"),
            "GET /v1/runs/{id}/events": (READ, "List the steps of a run's transcript"),
            "GET /v1/runs/{id}/tool-uses": (READ, "List a run's tool calls"),
            "GET /v1/runs/{id}/approvals": (READ, "List what a run has asked leave for"),
            "GET /v1/runs/{id}/deliverable": (READ, "Download a run's deliverable"),
            "GET /v1/runs/{id}/input-files/{file}": (READ, "Download a file of a run's input"),
            "POST /v1/runs/{id}/answer": (RUN, "Answer a run's question"),
            "POST /v1/runs/{id}/cancel": (RUN, "Stop a run"),
            "POST /v1/runs/{id}/retry": (RUN, "Retry a run"),
            "POST /v1/run/questions": (ANY, "Ask the person that this run is for"),
            "POST /v1/run/push": (ANY, "Ask that this run's branch be pushed"),
            "POST /v1/run/pull-request": (ANY, "Ask that this run's pull request be opened"),
        },
    ),
    Subject(
        "Chats",
        "A chat is private to its person.",
        {
            "GET /v1/chats": (READ, "List your chats"),
            "POST /v1/chats": (RUN, "Start a chat with an agent"),
            "GET /v1/chats/{id}/messages": (READ, "List a chat's messages"),
            "POST /v1/chats/{id}/messages": (RUN, "Send a message"),
        },
    ),
    Subject(
        "Teams",
        "A team is a leader with members. Each member's turn is a run.",
        {
            "GET /v1/teams": (READ, "List teams"),
            "POST /v1/teams": (MANAGE, "Create a team"),
            "POST /v1/teams/from-catalogue": (MANAGE, "Add a built-in team"),
            "GET /v1/teams/{id}": (READ, "Get a team"),
            "PATCH /v1/teams/{id}": (MANAGE, "Change a team"),
            "POST /v1/teams/{id}/archive": (MANAGE, "Archive a team"),
            "POST /v1/teams/{id}/restore": (MANAGE, "Restore an archived team"),
            "POST /v1/teams/{id}/runs": (RUN, "Run a team on an input"),
            "GET /v1/team-runs": (READ, "List team runs"),
            "GET /v1/team-runs/{id}": (READ, "Get a team run and its turns"),
            "GET /v1/team-runs/{id}/journal": (READ, "List what a team's members passed each other"),
            "POST /v1/team-runs/{id}/cancel": (RUN, "Stop a team run"),
            "POST /v1/team-runs/{id}/retry": (RUN, "Run a team again"),
        },
    ),
    Subject(
        "Manifests",
        "Agents and teams as YAML or JSON files, matched by slug.",
        {
            "POST /v1/agents/apply": (MANAGE, "Apply a manifest"),
            "POST /v1/agents/validate": (MANAGE, "Check a manifest"),
            "GET /v1/agents/{id}/export": (READ, "Export an agent's manifest"),
            "POST /v1/teams/apply": (MANAGE, "Apply a team's manifest"),
            "GET /v1/teams/{id}/manifest": (READ, "Export a team's manifest"),
            "GET /v1/agents/manifest.schema.json": (ANY, "Get the JSON Schema of manifests"),
        },
    ),
    Subject(
        "Skills",
        "Skills belong to the workspace, and context files to one agent.",
        {
            "GET /v1/skills": (READ, "List skills"),
            "POST /v1/skills": (MANAGE, "Create a skill"),
            "GET /v1/skills/catalogue": (READ, "List the built-in skills"),
            "POST /v1/skills/catalogue": (MANAGE, "Add a built-in skill"),
            "POST /v1/skills/uploads": (MANAGE, "Upload skills"),
            "POST /v1/skills/imports": (MANAGE, "Import skills from git"),
            "GET /v1/skills/{id}": (READ, "Get a skill"),
            "PATCH /v1/skills/{id}": (MANAGE, "Change a skill"),
            "DELETE /v1/skills/{id}": (MANAGE, "Delete a skill"),
            "GET /v1/skills/{id}/file": (READ, "Download one of a skill's files"),
            "GET /v1/skills/{id}/zip": (READ, "Download a skill as a zip"),
            "POST /v1/agents/{id}/skills": (MANAGE, "Give an agent a skill"),
            "GET /v1/agents/{id}/skills/{name}": (READ, "Get a skill as an agent has it"),
            "DELETE /v1/agents/{id}/skills/{name}": (MANAGE, "Take a skill from an agent"),
            "GET /v1/agents/{id}/context-files": (READ, "List an agent's context files"),
            "POST /v1/agents/{id}/context-files": (MANAGE, "Add a context file"),
            "GET /v1/agents/{id}/context-files/{name}": (READ, "Download a context file"),
            "DELETE /v1/agents/{id}/context-files/{name}": (MANAGE, "Remove a context file"),
        },
    ),
    Subject(
        "Builder",
        "A model drafts an agent from a description or a procedure. Drafting is a run.",
        {
            "GET /v1/agents/builds": (READ, "List your builds"),
            "POST /v1/agents/builds": (MANAGE | RUN, "Build an agent from a description"),
            "POST /v1/agents/from-sop": (MANAGE | RUN, "Draft an agent from a procedure"),
            "GET /v1/agents/builds/{id}": (READ, "Get a build and its draft"),
            "POST /v1/agents/builds/{id}/answer": (MANAGE | RUN, "Answer the builder's question"),
            "POST /v1/agents/builds/{id}/retry": (MANAGE | RUN, "Retry a build"),
            "POST /v1/agents/builds/{id}/cancel": (MANAGE | RUN, "Stop a build"),
            "POST /v1/agents/builds/{id}/save": (MANAGE, "Save a draft as an agent"),
        },
    ),
    Subject(
        "Test bench",
        "Tries a version of an agent on cases, and compares it with another.",
        {
            "POST /v1/agents/{id}/test": (RUN, "Test an agent"),
            "GET /v1/agents/{id}/tests": (READ, "List an agent's tests"),
            "GET /v1/tests/{id}": (READ, "Get a test and its comparison"),
            "POST /v1/tests/{id}/cancel": (RUN, "Stop a test"),
            "POST /v1/tests/{id}/expect": (MANAGE, "Make a result the expected one"),
            "POST /v1/tests/{id}/optimisation": (MANAGE | RUN, "Ask for better instructions"),
            "DELETE /v1/tests/{id}/optimisation": (MANAGE, "Discard proposed instructions"),
            "GET /v1/agents/{id}/test-sets": (READ, "List an agent's test sets"),
            "POST /v1/agents/{id}/test-sets": (MANAGE, "Save a test set"),
            "GET /v1/test-sets/{id}": (READ, "Get a test set"),
            "PATCH /v1/test-sets/{id}": (MANAGE, "Change a test set"),
            "DELETE /v1/test-sets/{id}": (MANAGE, "Delete a test set"),
        },
    ),
    Subject(
        "Automations",
        "An automation runs an agent as its creator: on a schedule, on a tracker event or on a webhook.",
        {
            "GET /v1/automations": (READ, "List automations"),
            "POST /v1/automations": (MANAGE | RUN, "Create an automation"),
            "GET /v1/automations/{id}": (READ, "Get an automation"),
            "PATCH /v1/automations/{id}": (MANAGE | RUN, "Change an automation"),
            "DELETE /v1/automations/{id}": (MANAGE, "Delete an automation"),
            "POST /v1/automations/{id}/run": (RUN, "Run an automation now"),
            "POST /v1/automations/{id}/pause": (MANAGE, "Pause an automation"),
            "POST /v1/automations/{id}/resume": (MANAGE | RUN, "Resume an automation"),
            "POST /v1/automations/{id}/drop-pending": (MANAGE, "Drop the firings that wait"),
            "POST /v1/automations/{id}/secret": (MANAGE | RUN, "Replace a webhook's secret"),
            "GET /v1/automations/{id}/firings": (READ, "List an automation's firings"),
            "POST /v1/firings/{id}/retry": (RUN, "Retry a firing"),
            "POST /hooks/{id}": (ANY, "Deliver a webhook to an automation"),
        },
    ),
    Subject(
        "Batches",
        "A batch runs an agent on each row of a sheet. A campaign repeats one on a schedule.",
        {
            "GET /v1/agents/{id}/batch-template": (READ, "Download an empty sheet for an agent"),
            "GET /v1/batches": (READ, "List batches"),
            "POST /v1/batches": (RUN, "Draft a batch"),
            "GET /v1/batches/{id}": (READ, "Get a batch"),
            "PATCH /v1/batches/{id}": (RUN, "Change a batch's limits"),
            "DELETE /v1/batches/{id}": (RUN, "Discard a draft"),
            "PATCH /v1/batches/{id}/plan": (RUN, "Change how a draft's sheet is read"),
            "POST /v1/batches/{id}/start": (RUN, "Start a batch"),
            "POST /v1/batches/{id}/pause": (RUN, "Pause a batch"),
            "POST /v1/batches/{id}/resume": (RUN, "Resume a batch"),
            "POST /v1/batches/{id}/cancel": (RUN, "Stop a batch"),
            "POST /v1/batches/{id}/retry": (RUN, "Retry a batch's rows"),
            "GET /v1/batches/{id}/rows": (READ, "List a batch's rows"),
            "GET /v1/batches/{id}/results": (READ, "Download a batch's results"),
            "GET /v1/campaigns": (READ, "List campaigns"),
            "POST /v1/campaigns": (MANAGE | RUN, "Start a campaign from a draft"),
            "GET /v1/campaigns/{id}": (READ, "Get a campaign"),
            "PATCH /v1/campaigns/{id}": (MANAGE | RUN, "Change a campaign"),
            "DELETE /v1/campaigns/{id}": (MANAGE, "Delete a campaign"),
            "POST /v1/campaigns/{id}/pause": (MANAGE, "Pause a campaign"),
            "POST /v1/campaigns/{id}/resume": (MANAGE | RUN, "Resume a campaign"),
            "POST /v1/campaigns/{id}/run": (RUN, "Run a campaign now"),
            "GET /v1/campaigns/{id}/targets": (READ, "List a campaign's targets"),
            "POST /v1/campaigns/{id}/targets": (MANAGE | RUN, "Add a target"),
            "PATCH /v1/targets/{id}": (MANAGE | RUN, "Change a target"),
            "DELETE /v1/targets/{id}": (MANAGE, "Remove a target"),
        },
    ),
    Subject(
        "Code",
        "A project's repositories, and the branches that runs leave in them.",
        {
            "GET /v1/repositories": (READ, "List repositories"),
            "POST /v1/repositories": (ADMIN, "Add a repository to a project"),
            "PATCH /v1/repositories/{id}": (ADMIN, "Change a repository"),
            "DELETE /v1/repositories/{id}": (ADMIN, "Remove a repository"),
            "GET /v1/branches": (READ, "List branches and their revisions"),
            "GET /v1/revisions/{id}/patch": (READ, "Download a revision's diff"),
            "POST /v1/revisions/{id}/review": (WRITE, "Send a review to the agent"),
            "POST /v1/revisions/{id}/push": (RUN, "Push a revision"),
            "POST /v1/revisions/{id}/pull-request": (RUN, "Push a revision and open its pull request"),
            "GET /v1/pull-requests": (READ, "List pull requests"),
            "GET /v1/pull-requests/{id}": (READ, "Get a pull request, with its checks and reviews"),
            "POST /v1/pull-requests/{id}/refresh": (WRITE, "Read a pull request from GitHub now"),
            "POST /v1/pull-requests/{id}/feedback": (RUN, "Send failed checks and review comments to the agent"),
            "GET /v1/repositories/{id}/github": (ADMIN, "Get a repository's connection to GitHub"),
            "PUT /v1/repositories/{id}/github": (ADMIN, "Connect a repository to GitHub"),
            "DELETE /v1/repositories/{id}/github": (ADMIN, "Disconnect a repository from GitHub"),
            "POST /v1/repositories/{id}/github/test": (ADMIN, "Test a connection to GitHub"),
            "POST /v1/repositories/{id}/github/secret": (ADMIN, "Replace the secret of GitHub's webhook"),
            "POST /hooks/github/{id}": (ANY, "Deliver one of GitHub's events"),
        },
    ),
    Subject(
        "Runtimes and models",
        "Where agents run: a tool on a paired computer, or a model API.",
        {
            "GET /v1/runtimes": (READ, "List runtimes"),
            "PATCH /v1/runtimes/{id}": (MANAGE, "Share a runtime, or make it the default"),
            "POST /v1/daemons/pair": (PAIR, "Pair a computer"),
            "GET /v1/providers": (ADMIN, "List model APIs"),
            "POST /v1/providers": (ADMIN, "Add a model API"),
            "GET /v1/providers/{id}": (ADMIN, "Get a model API"),
            "PATCH /v1/providers/{id}": (ADMIN, "Change a model API"),
            "DELETE /v1/providers/{id}": (ADMIN, "Remove a model API"),
            "POST /v1/providers/{id}/test": (ADMIN, "Test the connection to a model API"),
        },
    ),
    Subject(
        "Webhooks",
        "Addresses that are told what happens in the workspace. Each event is a signed POST.",
        {
            "GET /v1/webhooks": (ADMIN, "List webhooks"),
            "POST /v1/webhooks": (ADMIN, "Add a webhook"),
            "GET /v1/webhooks/{id}": (ADMIN, "Get a webhook"),
            "PATCH /v1/webhooks/{id}": (ADMIN, "Change a webhook"),
            "DELETE /v1/webhooks/{id}": (ADMIN, "Delete a webhook, with its log"),
            "POST /v1/webhooks/{id}/pause": (ADMIN, "Pause a webhook, and hold its events"),
            "POST /v1/webhooks/{id}/resume": (ADMIN, "Resume a webhook, and send what was held"),
            "POST /v1/webhooks/{id}/secret": (ADMIN, "Replace a webhook's secret"),
            "POST /v1/webhooks/{id}/test": (ADMIN, "Send a webhook a test"),
            "POST /v1/webhooks/{id}/resend-failed": (ADMIN, "Send every failed delivery again, oldest first"),
            "GET /v1/webhooks/{id}/deliveries": (ADMIN, "List a webhook's deliveries, newest first"),
            "GET /v1/deliveries/{id}": (ADMIN, "Get a delivery, with its payload"),
            "POST /v1/deliveries/{id}/resend": (ADMIN, "Send a delivery again, with the same id and body"),
        },
    ),
    Subject(
        "Workspace",
        "People, and the settings that admins keep.",
        {
            "GET /v1/me": (ANY, "Get who the token acts as, and its scopes"),
            "GET /v1/actors": (READ, "Find people, agents and teams by name"),
            "GET /v1/members": (READ, "List members"),
            "PATCH /v1/members/{id}": (ADMIN, "Change a member's role"),
            "DELETE /v1/members/{id}": (ADMIN, "Remove a member"),
            "POST /v1/invitations": (EVERY_SCOPE, "Make an invitation link"),
            "GET /v1/budget": (READ, "Get the budget and this month's spending"),
            "PATCH /v1/budget": (ADMIN, "Change the budget"),
            "GET /v1/tool-settings": (ADMIN, "List the keys that tools need"),
            "PATCH /v1/tool-settings": (ADMIN, "Set tools' keys"),
            "GET /v1/retention": (ADMIN, "Get how long transcripts are kept"),
            "PATCH /v1/retention": (ADMIN, "Set how long transcripts are kept"),
            "GET /v1/audit": (ADMIN, "List the audit log"),
        },
    ),
    Subject(
        "Slack",
        "An agent's Slack app, and your own links to such apps.",
        {
            "GET /v1/agents/{id}/slack": (READ, "Get an agent's Slack manifest and app"),
            # Whoever sets the signing secret can speak for the linked members.
            "POST /v1/agents/{id}/slack": (MANAGE | RUN, "Bind an agent to a Slack app"),
            "DELETE /v1/agents/{id}/slack": (MANAGE, "Unbind an agent from Slack"),
            "GET /v1/slack-links": (READ, "List your Slack links"),
            "PATCH /v1/slack-links/{id}": (WRITE, "Turn notices in Slack on or off"),
            "DELETE /v1/slack-links/{id}": (WRITE, "Unlink your Slack account"),
            "POST /hooks/slack/{id}": (ANY, "Deliver an event from Slack"),
        },
    ),
    Subject(
        "Import and export",
        "To import: announce the file, send it in parts, read the preview, start.",
        {
            # A file can hold agents and teams as well as issues.
            "POST /v1/imports": (ADMIN | WRITE | MANAGE, "Announce a file to import"),
            "POST /v1/imports/{id}/parts": (ADMIN | WRITE | MANAGE, "Send a part of the file"),
            "GET /v1/imports/{id}": (ADMIN, "Get an import's preview or progress"),
            "PATCH /v1/imports/{id}": (ADMIN | WRITE | MANAGE, "Change how the file is read"),
            "POST /v1/imports/{id}/start": (ADMIN | WRITE | MANAGE, "Start an import"),
            "DELETE /v1/imports/{id}": (ADMIN, "Discard an import"),
            "GET /v1/imports/{id}/report": (ADMIN, "Download an import's report"),
            "GET /v1/export": (ADMIN, "Export the workspace"),
            "GET /v1/export/issues": (READ, "Export issues as CSV"),
            "GET /v1/export/audit": (ADMIN, "Export the audit log as CSV"),
        },
    ),
    Subject(
        "Server",
        "Health, metrics and this description.",
        {
            "GET /healthz": (ANY, "Check that the server is alive"),
            "GET /readyz": (ANY, "Check that the server can take requests"),
            "GET /metrics": (ANY, "Scrape metrics for Prometheus"),
            "GET /v1/openapi.json": (ANY, "Get the OpenAPI document"),
            "GET /v1/docs": (ANY, "Browse or search this reference"),
            "GET /v1/docs/{subject}": (ANY, "Read one subject of this reference"),
        },
    ),
    Subject(
        "Daemon protocol",
        "What `crewroom daemon` asks with its own token. It changes with the protocol's version: don't build on it.",
        {
            "POST /v1/daemons/allowances": (ANY, "Ask for more of a run's budget"),
            "POST /v1/daemons/calls": (ANY, "Ask for a ruling on a tool call"),
            "POST /v1/daemons/call-results": (ANY, "Report a tool call's result"),
            "POST /v1/daemons/fetches": (ANY, "Report that a run fetched from outside"),
            "POST /v1/daemons/listed-tools": (ANY, "Report a local MCP server's tools"),
            "POST /v1/daemons/pushes": (ANY, "Report how a push ended"),
            "POST /v1/daemons/stored": (ANY, "Ask which branches the server has stored"),
            "GET /v1/daemons/bundles/{id}": (ANY, "Download a revision's commits"),
            "GET /v1/daemons/materials/{id}": (ANY, "Download a run's skills and context files"),
        },
    ),
]

_NEEDS = {name: scopes for subject in SUBJECTS for name, (scopes, _) in subject.operations.items()}


def scopes_for(operation: str) -> Scopes:
    return _NEEDS.get(operation, EVERY_SCOPE)


def scopes_needed_by(request: HttpRequest) -> Scopes:
    route = request.resolver_match.route if request.resolver_match else ""
    return scopes_for(f"{'GET' if request.method == 'HEAD' else request.method} /{_as_documented(route)}")


@cache
def _as_documented(route: str) -> str:
    return re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
