"""Taking the next run from the queue, within the agent's and the computer's concurrency."""

from datetime import timedelta

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from agents.models import Daemon, Runtime
from agents.setup import Setup
from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.cancel import end_run, lease_of, refuse_queued
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.resume import carry_unanswered
from crewroom.actions.writing import writing
from runs.briefing import Briefer
from runs.models import Run
from runs.models.runs import BY_ASSIGNMENT, RunQuerySet
from runs.prompt import write_prompt
from runs.states import RunStatus
from workspace.errors import Problem
from workspace.filters import has_open_blocker
from workspace.tokens import TokenKind, digest, new_token

LEASE = timedelta(seconds=45)


def within_agents_concurrency(runs: RunQuerySet) -> RunQuerySet:
    running = Run.objects.filter(agent=OuterRef("agent"), status=RunStatus.RUNNING).values("agent")
    in_use = Coalesce(Subquery(running.annotate(count=Count("pk")).values("count")), 0)
    return runs.alias(in_use=in_use).filter(in_use__lt=F("agent__max_concurrent_runs"))


def claimable(runtimes: QuerySet[Runtime]) -> RunQuerySet:
    """Queued runs that nothing holds back, oldest first."""
    runs = Run.objects.filter(
        Q(agent__runtime__shared=True)
        | Q(agent__runtime__daemon__owner=F("agent__owner"))
        | Q(agent__runtime__daemon=None),
        ~BY_ASSIGNMENT | ~has_open_blocker("issue"),
        status=RunStatus.QUEUED,
        agent__runtime__in=runtimes.filter(state=Runtime.State.READY),
    )
    return within_agents_concurrency(runs).with_turn().filter(Q(behind_another=False)).order_by("created_at")


def has_free_slot(daemon: Daemon) -> bool:
    return Run.objects.filter(runtime__daemon=daemon, status=RunStatus.RUNNING).count() < daemon.max_runs


def claim_for_daemon(daemon: Daemon) -> protocol.Assignment | None:
    with writing(daemon.workspace_id):
        # A socket that has been replaced or unpaired gets no work.
        own = Runtime.objects.filter(daemon=daemon, daemon__connection=daemon.connection)
        return _claim_next(own) if has_free_slot(daemon) else None


def claim_for_built_in(runtime: Runtime) -> protocol.Assignment | None:
    with writing(runtime.workspace_id):
        return _claim_next(Runtime.objects.filter(pk=runtime.pk, daemon=None))


def _claim_next(runtimes: QuerySet[Runtime]) -> protocol.Assignment | None:
    related = ("agent__actor", "agent__accepted", "agent__latest", "agent__runtime", "person__user", "person__actor")
    while next_id := claimable(runtimes).values_list("pk", flat=True).first():
        run = Run.objects.select_related(*related, "issue__assignee").get(pk=next_id)
        if refused := refusal_to_run(run.agent, run.person):
            refuse_queued(run, refused)
            continue
        last = _earlier_runs(run).first()
        if last and last.status == RunStatus.FAILED:
            carry_unanswered(last, to=run)
        try:
            setup = run.agent.accepted_version.unseal()
        except Problem as problem:
            end_run(run, RunStatus.FAILED, problem.message, claimed_at=timezone.now())
            continue
        return _lease(run, setup, follows_another=last is not None)
    return None


def _earlier_runs(run: Run) -> RunQuerySet:
    earlier = run.same_conversation().exclude(pk=run.pk).exclude(claimed_at=None).order_by("-claimed_at")
    return earlier.defer("prompt", "resume_prompt", "output")


def _lease(run: Run, setup: Setup, *, follows_another: bool) -> protocol.Assignment:
    on_this_runtime = _earlier_runs(run).filter(runtime=run.agent.runtime_id)
    resumable = on_this_runtime.exclude(session="").first() if follows_another else None

    briefer = Briefer(run)
    briefing = briefer.afresh()
    resume_prompt = ""
    if resumable and resumable.claimed_at:
        resume_prompt = write_prompt(briefer.resuming(briefing, since=resumable.claimed_at))
    token, now = new_token(TokenKind.RUN), timezone.now()
    run.move_to(
        RunStatus.RUNNING,
        attempt=run.attempt + 1,
        version=run.agent.accepted,
        runtime=run.agent.runtime,
        prompt=write_prompt(briefing),
        resume_prompt=resume_prompt,
        untrusted=briefing.has_quoted_text or bool(resumable and resumable.untrusted),
        token_digest=digest(token),
        claimed_at=now,
        lease_expires_at=now + LEASE,
        step="Starting",
    )
    events.run_changed(run)
    files = [
        protocol.File(name=name, route=f"/v1/issues/{run.issue.key}/attachments/{file.uid}")
        for name, file in briefer.files.items()
        if run.issue
    ]
    return _assignment(run, setup, token, files, resume_session=resumable.session if resumable else "")


def _assignment(
    run: Run, setup: Setup, token: str, files: list[protocol.File], resume_session: str
) -> protocol.Assignment:
    assert run.runtime is not None
    config, secrets = setup.config, setup.secrets
    return protocol.Assignment(
        lease=lease_of(run),
        tool=run.runtime.tool,
        token=token,
        conversation=run.conversation,
        prompt=run.prompt,
        resume_session=resume_session,
        resume_prompt=run.resume_prompt,
        model=config.model,
        effort=config.default_effort,
        tier=config.service_tier,
        env=secrets.env,
        args=config.cli_args,
        files=files,
        mcp_servers=[
            protocol.McpServer(
                **server.model_dump(exclude={"headers", "env"}),
                headers=secrets.mcp_headers[server.name],
                env=secrets.mcp_env[server.name],
            )
            for server in config.mcp_servers
        ],
    )
