"""What must hold once all has settled. Each rule yields a sentence for each breach. Pure."""

import re
from collections import Counter, defaultdict

from tests.chaos.crew import ON_DAEMONS, SLOTS

MOST_IN_A_RING = 6  # the first run, and five hops
MOST_TRIES = 5
ROUNDING = 1e-6  # a tenth of a token
ENDED = ("succeeded", "failed", "cancelled", "interrupted")
LATE_SECONDS = 5  # for which a tool that has ended may still be in its daemon's hands


def by(name, rows):
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, name)].append(row)
    return groups


def rows_by_tag(evidence):
    stored, rows = evidence.stored, defaultdict(list)
    texts = [(issue, issue.title) for issue in stored.issues]
    texts += [(row, row.body or "") for row in (*stored.comments, *stored.messages, *stored.firings)]
    for row, text in texts:
        for tag in re.findall(r"ask-\w+", text):
            rows[tag].append(row)
    return rows


def writes(evidence):
    """An acknowledged write is stored once, a refused one never, and one with no answer at most once."""
    rows, runs = rows_by_tag(evidence), by("id", evidence.stored.runs)
    chats = {chat.id for chat in evidence.stored.chats}
    for told in evidence.told:
        if len({reply.get("key") or reply.get("id") for reply in told.replies}) > 1:
            yield f"{told.kind} {told.tag} was sent again and got another answer"
        if told.reply and any(run not in runs for run in told.reply.get("runs", ())):
            yield f"{told.kind} {told.tag} was told of a run that isn't stored"
        if told.kind == "cancel" and told.reply and [run.status for run in runs[told.tag]] != ["cancelled"]:
            yield f"the cancel of run {told.tag} was acknowledged and didn't hold"
        if told.kind == "chat" and told.reply and told.reply["id"] not in chats:
            yield f"chat {told.reply['id']} was acknowledged and isn't stored"
        allowed = {"acknowledged": {1}, "refused": {0}, "unknown": {0, 1}}[told.outcome]
        if told.kind not in ("cancel", "chat", "resume", "budget") and len(rows[told.tag]) not in allowed:
            yield f"{told.kind} {told.tag} was {told.outcome} and is stored {len(rows[told.tag])} times"


def refusals(evidence):
    """A fault is never passed off as the client's mistake, or as a bug."""
    for told in evidence.told:
        expected = {409} if told.kind in ("cancel", "webhook") else set()  # it had ended; it was paused
        if told.kind == "assignment" and told.wakes == "Private":
            expected = {400, 403}
        if wrong := {status for status in told.statuses if 400 <= status <= 500} - expected:
            yield f"{told.kind} {told.tag} was answered with {sorted(wrong)}"


def triggers(evidence):
    """Each stored trigger, by a person or an agent, has one run or a reason."""
    stored, rows = evidence.stored, rows_by_tag(evidence)
    asked = Counter(request.comment_id or request.message_id for request in stored.requests)
    refused = {refusal.comment_id or refusal.issue_id for refusal in stored.refusals}
    stopped = {stop.issue_id for stop in stored.stops}
    for comment in stored.comments:
        has_reason = comment.id in refused or comment.issue_id in stopped
        if comment.body.startswith("@") and not (asked[comment.id] == 1 or (has_reason and not asked[comment.id])):
            yield f"the mention {comment.body!r} has {asked[comment.id]} runs, and not one run or a reason"
    runs_on = by("issue_id", (run for run in stored.runs if run.trigger == "assignment"))
    for told in evidence.told:
        for row in rows[told.tag]:
            if told.kind == "assignment" and len(runs_on[row.id]) + (row.id in refused) != 1:
                yield f"the assignment of {row.key} has {len(runs_on[row.id])} runs, and not one run or a reason"
            if told.kind == "message" and asked[row.id] != 1:
                yield f"message {told.tag} has {asked[row.id]} runs"
    for firing in stored.firings:
        if not (firing.run_id or firing.reason or firing.state == "pending"):
            yield f"firing {firing.id} has no run and no reason"
    ticks = sorted(firing.created_at // 60 for firing in stored.firings if firing.cause == "schedule")
    if any(minute < evidence.began_at // 60 + place for place, minute in enumerate(ticks)):
        yield "the schedule fired more often than once a minute"


def starts(evidence):
    """A tool is started once for a run, and never without one."""
    runs, started = by("prompt", evidence.stored.runs), by("prompt", evidence.starts)
    for prompt, its in started.items():
        if len(its) > len(runs[prompt]):
            yield f"{len(its)} starts, the last {its[-1].id}, are for the runs {[run.id for run in runs[prompt]]}"
    for run in _on_daemons(evidence):
        if run.status == "succeeded" and run.output.split()[-1] not in [start.id for start in started[run.prompt]]:
            yield f"run {run.id} succeeded with an answer that no tool gave for it"


def answers(evidence):
    """Each result is posted once, and nothing else is posted in an agent's name. No transcript has a gap."""
    stored, agents = evidence.stored, set(evidence.agents.values())
    posted = Counter((row.author_id, row.issue_id, row.body) for row in stored.comments if row.author_id in agents)
    posted += Counter((row.author_id, row.chat_id, row.body) for row in stored.messages if row.author_id in agents)
    summaries = {team_run.summary_id for team_run in stored.team_runs}
    due = Counter(
        (run.agent_id, run.issue_id or run.chat_id, run.output)
        for run in stored.runs
        if run.status == "succeeded" and (run.issue_id or run.chat_id) and (not run.team_run_id or run.id in summaries)
    )
    yield from (f"{body!r} was never posted" for _, _, body in due - posted)
    yield from (f"{body!r} was posted once too often" for _, _, body in posted - due)
    events = by("run_id", stored.events)
    for run in stored.runs:
        if sorted(event.seq for event in events[run.id]) != list(range(1, run.last_seq + 1)):
            yield f"the transcript of run {run.id} has a gap or a double"


def endings(evidence):
    """A run succeeds, unless it was cancelled, met the budget, or had its own process ended under it."""
    cancelled = {told.tag for told in evidence.told if told.kind == "cancel"}
    started, names = by("prompt", evidence.starts), {id: name for name, id in evidence.agents.items()}
    in_doubt = {use.run_id for use in evidence.stored.uses if use.outcome == "sent"}
    for run in evidence.stored.runs:
        name = names[run.agent_id]
        if run.status == "interrupted" and name in ON_DAEMONS:
            until = max((start.ended_at or run.finished_at for start in started[run.prompt]), default=run.finished_at)
            has_cause = _was_ended(evidence, f"daemon{ON_DAEMONS[name].daemon}", run.claimed_at, until + LATE_SECONDS)
        else:
            causes = {"cancelled": run.id in cancelled, "interrupted": run.id in in_doubt}
            has_cause = (causes | {"failed": name == "Spender" and run.limit == "month"}).get(run.status, True)
        if not (has_cause or was_given_up(run, evidence)) or (run.status in ENDED[1:] and not run.reason):
            yield f"{name}'s run {run.id} is {run.status} for no good cause: {run.reason!r}"


def was_given_up(run, evidence):
    """Only after five tries in a row that a fault cut off, with no whole reply of its model stored in between."""
    if f"{MOST_TRIES} times" not in run.reason:
        return False
    events = [event for event in evidence.stored.events if event.run_id == run.id]
    tries = sorted((event for event in events if event.kind == "started"), key=lambda event: event.seq)
    if run.status == "failed":  # it was handed out, and never began
        since, was_in_vain = run.created_at, run.attempt - len(tries) >= MOST_TRIES
    elif len(tries) >= MOST_TRIES:
        first, second = tries[-MOST_TRIES:][:2]
        later = [event for event in events if event.seq > second.seq and event.created_at <= run.finished_at]
        since, was_in_vain = first.created_at - LATE_SECONDS, not any(map(_is_progress, later))
    else:
        return False
    faults = sum(fault.over_at >= since and fault.at < run.finished_at for fault in evidence.struck)
    return was_in_vain and faults >= MOST_TRIES


def _is_progress(event):
    """The usage of a reply that was cut off is in part an estimate."""
    return event.kind == "usage" and not event.data["estimated_usd"]


def _was_ended(evidence, part, since, until):
    ends = (fault for fault in evidence.struck if fault.part == part and fault.kind in ("kill", "stop"))
    return any(fault.at <= until and fault.over_at >= since for fault in ends)


def actions(evidence):
    """A payment is made at most once, is on record, and was made if the record or the agent says so."""
    paid, uses = Counter(evidence.payments), [use for use in evidence.stored.uses if use.tool == "bank.pay"]
    recorded = {re.search(r"ask-\w+", use.arguments)[0]: use for use in uses if use.outcome in ("sent", "succeeded")}
    yield from (f"{order} was paid {times} times" for order, times in paid.items() if times > 1)
    yield from (f"{order} was paid with no record" for order in paid if order not in recorded)
    for order, use in recorded.items():
        if use.outcome == "succeeded" and order not in paid:
            yield f"{order} is on record as paid, and wasn't"
    for team_run, turns in by("team_run_id", evidence.stored.turns).items():
        if len(turns) > 2:
            yield f"team run {team_run} handed off {len(turns) - 1} times"


def concurrency(evidence):
    """By the tools' own clocks. A cancelled run's slot is free before its tool has heard."""
    runs = {run.prompt: run for run in evidence.stored.runs if run.status != "cancelled"}
    spans, names = defaultdict(list), {id: name for name, id in evidence.agents.items()}
    for start in evidence.starts:
        if start.ended_at and start.prompt in runs:
            name = names[runs[start.prompt].agent_id]
            spans[name, ON_DAEMONS[name].at_once].append((start.at, start.ended_at))
            spans[f"daemon{ON_DAEMONS[name].daemon}", SLOTS].append((start.at, start.ended_at))
    for run in evidence.stored.runs:
        if names[run.agent_id] == "Talker" and run.status == "succeeded":
            spans["Talker", 1].append((run.claimed_at, run.finished_at))
    for (name, limit), its in spans.items():
        for at, _ in its:
            if (count := sum(begin <= at < end for begin, end in its)) > limit:
                yield f"{name} had {count} runs at {at:.1f}, and may have {limit}"


def chains(evidence):
    ring = {evidence.agents["Ping"], evidence.agents["Pong"]}
    stops = by("issue_id", evidence.stored.stops)
    for issue, runs in by("issue_id", (run for run in evidence.stored.runs if run.agent_id in ring)).items():
        went_all_the_way = all(run.status == "succeeded" for run in runs)
        if len(runs) > MOST_IN_A_RING or len(stops[issue]) != went_all_the_way:
            yield f"the ring on issue {issue} had {len(runs)} runs and {len(stops[issue])} notices"


def budget(evidence):
    """The provider's own bill is within what is counted, for every agent, and both are within the budget."""
    for name, agent in evidence.agents.items():
        counted = sum(day.eur for day in evidence.stored.spending if day.agent_id == agent)
        billed = sum(call["usd"] for call in evidence.calls if call["agent"] == name)
        if billed > counted + ROUNDING:
            yield f"the provider billed {billed:.4f} for {name}, and {counted:.4f} was counted"
        for amount, was in ((billed, "billed"), (counted, "counted")) if name == "Spender" else ():
            if amount > evidence.budget + ROUNDING:
                yield f"{amount:.4f} was {was}, of a budget of {evidence.budget:.4f}"


def access(evidence):
    for run in evidence.stored.runs:
        if run.agent_id == evidence.agents["Private"] and run.person_id != evidence.owner:
            yield f"run {run.id} is for someone without Access"


def unsettled(stored):
    """A team whose member was cut off waits for a person, by design."""
    cut_off = {run.id for run in stored.runs if run.status == "interrupted"}
    held = {turn.team_run_id for turn in stored.turns if turn.run_id in cut_off and not turn.outcome}
    for run in stored.runs:
        if run.status not in ENDED and not (run.status == "waiting" and run.team_run_id in held):
            yield f"run {run.id} is still {run.status}"
    yield from (f"team run {one.id} never ended" for one in stored.team_runs if not (one.outcome or one.id in held))
    yield from (
        f"firing {one.id} is still {one.state}" for one in stored.firings if one.state in ("pending", "started")
    )


def stuck(evidence):
    yield from unsettled(evidence.stored)
    for automation in evidence.stored.automations:
        if automation.next_run_at and automation.next_run_at < evidence.at - 30:
            yield f"{automation.name} has missed its time"
    yield from (f"page {page} hears of no change" for page in evidence.deaf_pages)


def processes(evidence):
    yield from (f"process {pid} outlived its run" for pid in evidence.orphans)
    yield from (f"{part} ended by itself" for part in evidence.ended_alone)


def _on_daemons(evidence):
    agents = {evidence.agents[name] for name in ON_DAEMONS}
    return [run for run in evidence.stored.runs if run.agent_id in agents]


RULES = (writes, refusals, triggers, starts, answers, endings, actions, concurrency, chains, budget, access, stuck)
RULES += (processes,)


def breaches(evidence):
    return {rule.__name__: found for rule in RULES if (found := list(rule(evidence)))}
