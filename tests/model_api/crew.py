"""Model runs in the test's own process. They use threads, so a test needs `transactional_db`."""

import asyncio
from importlib import import_module

from agents.providers import NewProvider
from crewroom.actions.claim import claim_for_built_in
from crewroom.actions.providers import add_provider, try_new
from tests.support.cast import fresh, make_agent, open_chat, tell
from tests.support.providers import settings_of


def agent_on(admin, model, kind="anthropic", /, *, provider=None, **settings):
    new = NewProvider(**settings_of(model, kind, **provider or {}))
    runtime = add_provider(by=admin, new=new, tested=try_new(by=admin, new=new)).runtime
    return make_agent(admin, runtime.label, runtime=runtime.pk, **settings)


def execute(agent, **changes):
    """Every run that can be claimed, all at once."""
    model_run, runtime = import_module("crewroom.tasks.model_api.run").ModelRun, fresh(agent).runtime
    claimed = [work.model_copy(update=changes) for work in iter(lambda: claim_for_built_in(runtime), None)]

    async def together():
        await asyncio.gather(*(model_run(work, runtime, crowd=[]).execute() for work in claimed))

    asyncio.run(together())


def ask(by, agent, model, *steps, chat=None, text="Hello", **changes):
    """The run of one chat message, once its turn has ended."""
    model.script(*steps)
    run = tell(by, chat or open_chat(by, agent), text)
    execute(agent, **changes)
    return fresh(run)


def shown(run, kind):
    return [event.data for event in run.events.filter(kind=kind).order_by("seq")]


def said(run, kind="message"):
    return "".join(event["text"] for event in shown(run, kind))
