"""Taking the next run from the queue, within the agent's and the computer's concurrency."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from agents.contract import all_optional
from agents.form_values import read_input
from agents.models import Daemon, Runtime
from agents.setup import Setup
from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.branches import branches_for, code_work
from crewroom.actions.cancel import end_run, lease_of, refuse_queued
from crewroom.actions.gate import refusal_in_chain
from crewroom.actions.resume import carry_unanswered
from crewroom.actions.spending import opening_budget
from crewroom.actions.writing import writing
from crewroom.deliverables.content import describe_content
from runs.briefing import Briefer
from runs.models import Run
from runs.models.runs import BY_ASSIGNMENT, IN_BULK, PROMPTS, RunQuerySet
from runs.prompt import write_prompt
from runs.states import RunStatus, TriggerKind
from workspace.errors import Problem
from workspace.filters import has_open_blocker
from workspace.precompiled import precompiled
from workspace.tokens import TokenKind, digest, new_token

LEASE = timedelta(seconds=45)


def within_agents_concurrency(runs: RunQuerySet) -> RunQuerySet:
    running = Run.objects.filter(agent=OuterRef("agent"), status=RunStatus.RUNNING).values("agent")
    in_use = Coalesce(Subquery(running.annotate(count=Count("pk")).values("count")), 0)
    return runs.alias(in_use=in_use).filter(in_use__lt=F("agent__max_concurrent_runs"))


def claimable(runtimes: QuerySet[Runtime], now: datetime | None = None) -> RunQuerySet:
    """Queued runs that nothing holds back: people's before batches', and then oldest first."""
    runs = Run.objects.filter(
        Q(agent__runtime__shared=True)
        | Q(agent__runtime__daemon__owner=F("agent__owner"))
        | Q(agent__runtime__daemon=None),
        ~BY_ASSIGNMENT | ~has_open_blocker("issue"),
        ~Q(agent__runtime__quota_resets_at__gt=now or timezone.now()) | Q(on_fallback=True),
        status=RunStatus.QUEUED,
        agent__runtime__in=runtimes.filter(state=Runtime.State.READY),
    )
    spares_a_slot = Q(in_use=0) | Q(in_use__lt=F("agent__max_concurrent_runs") - 1)
    in_turn = within_agents_concurrency(runs).filter(~IN_BULK | spares_a_slot).with_turn().with_branch_turn()
    people_first = Case(When(IN_BULK, then=1), default=0)
    return in_turn.filter(Q(behind_another=False, branch_is_held=False)).order_by(people_first, "created_at")


def has_room_for_bulk(in_use: int, slots: int) -> bool:
    """A batch never takes the last free slot, unless there is only one at all."""
    return in_use < max(slots - 1, 1)


def has_free_slot(daemon: Daemon) -> bool:
    return _running_on(daemon) < daemon.max_runs


def _running_on(daemon: Daemon) -> int:
    return Run.objects.filter(runtime__daemon=daemon, status=RunStatus.RUNNING).count()


def claim_for_daemon(daemon: Daemon) -> protocol.Assignment | None:
    with writing(daemon.workspace_id):
        if (in_use := _running_on(daemon)) >= daemon.max_runs:
            return None
        bulk = has_room_for_bulk(in_use, daemon.max_runs)
        return _claim_next(partial(_next_for_daemon, daemon.pk, daemon.connection, timezone.now(), bulk=bulk))


def claim_for_built_in(runtime: Runtime, *, bulk: bool = True) -> protocol.Assignment | None:
    with writing(runtime.workspace_id):
        return _claim_next(partial(_next_for_built_in, runtime.pk, timezone.now(), bulk=bulk))


@precompiled
def _next_for_daemon(daemon_id: UUID, connection: str, now: datetime, *, bulk: bool) -> QuerySet[Run, UUID]:
    """A socket that has been replaced or unpaired gets no work."""
    return _first_of(claimable(Runtime.objects.filter(daemon=daemon_id, daemon__connection=connection), now), bulk)


@precompiled
def _next_for_built_in(runtime_id: UUID, now: datetime, *, bulk: bool) -> QuerySet[Run, UUID]:
    return _first_of(claimable(Runtime.objects.filter(pk=runtime_id, daemon=None), now), bulk)


def _first_of(queue: RunQuerySet, bulk: bool) -> QuerySet[Run, UUID]:
    return (queue if bulk else queue.exclude(IN_BULK)).values_list("pk", flat=True)[:1]


@precompiled
def _whole(run_id: UUID) -> QuerySet[Run]:
    related = ("agent__actor", "agent__accepted", "agent__latest", "agent__runtime", "person__user", "person__actor")
    return Run.objects.select_related(*related, "issue__assignee", "chain", "workspace").filter(pk=run_id)


def _claim_next(next_in_line: Callable[[], list[UUID]]) -> protocol.Assignment | None:
    while found := next_in_line():
        [run] = _whole(found[0])
        if refused := refusal_in_chain(run.agent, run.person, run.chain):
            refuse_queued(run, refused)
            continue
        last = None if run.is_direct else _earlier_runs(run).first()
        if last and last.status == RunStatus.FAILED and not run.briefed_at:
            carry_unanswered(last, to=run)
        try:
            setup = run.agent.accepted_version.unseal()
            _check_input_again(run, setup)
        except Problem as problem:
            end_run(run, RunStatus.FAILED, problem.message, claimed_at=timezone.now())
            continue
        return _lease(run, setup, follows_another=last is not None)
    return None


def _check_input_again(run: Run, setup: Setup) -> None:
    """The form may have changed while the run was queued."""
    if run.is_direct and setup.config.input_form and not (run.briefed_at or run.is_trial):
        try:
            form = setup.config.input_form  # an automation may pass on an event or a delivery instead
            read_input(
                all_optional(form) if run.trigger == TriggerKind.AUTOMATION else form,
                run.input if isinstance(run.input, dict) else {},
            )
        except Problem as problem:
            raise Problem(f"Its input no longer fits {run.agent.name}'s form. {problem.message}") from None


def _earlier_runs(run: Run) -> RunQuerySet:
    earlier = run.same_conversation().exclude(pk=run.pk).exclude(claimed_at=None).order_by("-claimed_at")
    return earlier.defer(*PROMPTS, "output")


def _lease(run: Run, setup: Setup, *, follows_another: bool) -> protocol.Assignment:
    if not (run.briefed_at or run.is_trial):
        run.version = run.agent.accepted
    if run.parked_at:
        _unpark(run)
    resumable = _resumable(run, follows_another=follows_another)
    branches = branches_for(run)
    briefer = Briefer(run, branches, describe_content(run.config.output_type))
    briefing = briefer.afresh()
    resume_prompt = ""
    if resumable and (since := run.briefed_at if resumable is run else resumable.claimed_at):
        resume_prompt = write_prompt(briefer.resuming(briefing, since=since))
    token, now = new_token(TokenKind.RUN), timezone.now()
    run.move_to(
        RunStatus.RUNNING,
        attempt=run.attempt + 1,
        version=run.version,
        runtime=run.agent.runtime,
        prompt=write_prompt(briefing),
        resume_prompt=resume_prompt,
        untrusted=run.untrusted or briefing.has_quoted_text or bool(resumable and resumable.untrusted),
        has_checkout=bool(branches),
        token_digest=digest(token),
        claimed_at=now,
        lease_expires_at=now + LEASE,
        step="Starting",
    )
    events.run_changed(run)
    folder = f"/v1/issues/{run.issue.key}/attachments" if run.issue else f"/v1/runs/{run.pk}/input-files"
    files = [protocol.File(name=name, route=f"{folder}/{file.uid}") for name, file in briefer.files.items()]
    work = {"files": files, "code": code_work(run, branches), "resume_session": resumable.session if resumable else ""}
    return _assignment(run, setup, token).model_copy(update=work)


def _unpark(run: Run) -> None:
    earlier = [*run.earlier_prompts, run.resume_prompt if run.resumed else run.prompt]
    run.update(parked_at=None, earlier_prompts=earlier, resumed=False, carried=run.carried | {"seq": run.last_seq})


def _resumable(run: Run, *, follows_another: bool) -> Run | None:
    """The run whose conversation it goes on with. After a quota's refusal, a tool may not have kept the request."""
    if run.briefed_at and (run.quota_waits or run.on_fallback) and not (run.input_tokens or run.used_token):
        run.session = ""
    if run.briefed_at and run.session and run.runtime_id == run.agent.runtime_id:
        return run
    on_this_runtime = _earlier_runs(run).filter(runtime=run.agent.runtime_id)
    return on_this_runtime.exclude(session="").first() if follows_another else None


def _assignment(run: Run, setup: Setup, token: str) -> protocol.Assignment:
    assert run.runtime is not None
    config, secrets = setup.config, setup.secrets
    if run.is_trial and run.config.runtime == config.runtime:  # another runtime's models mean nothing here
        config = config.model_copy(update=run.config.model_dump(include={"model", "default_effort", "service_tier"}))
    if run.is_trial:  # it has no server that its own settings lack, and its own skills and files
        own = {server.name for server in run.config.mcp_servers}
        servers = [server for server in config.mcp_servers if server.name in own]
        pins = {"skills": run.config.skills, "context_files": run.config.context_files}
        config = config.model_copy(update={"mcp_servers": servers, **pins})
    return protocol.Assignment(
        lease=lease_of(run),
        tool=run.runtime.tool,
        token=token,
        conversation=run.conversation,
        prompt=run.prompt,
        resume_prompt=run.resume_prompt,
        model=(run.on_fallback and config.fallback_model) or config.model,
        effort=config.default_effort,
        tier=config.service_tier,
        env=secrets.env,
        args=config.cli_args,
        has_materials=bool(config.skills or config.context_files),
        budget=opening_budget(run, config),
        max_seconds=max(60 * config.max_minutes - run.before.seconds, 0),
        mcp_servers=[
            protocol.McpServer(name=server.name)
            if server.url
            else protocol.McpServer(
                name=server.name, command=server.command, args=server.args, env=secrets.mcp_env[server.name]
            )
            for server in config.mcp_servers
        ],
    )
