"""Setting up the model APIs of a workspace. Each is tested before it is saved, outside any transaction."""

from functools import partial
from importlib import import_module

from django.utils import timezone

from agents.models import Agent, Provider, Runtime
from agents.permissions import write_runtime_permissions
from agents.providers import EFFORTS, Connection, NewProvider, ProviderChanges, ProviderKind, Tested
from crewroom.actions import audit, events
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.default_runtime import choose_default_runtime
from crewroom.actions.spending import pay_ahead
from crewroom.actions.writing import acting, require_admin
from runs.models import Run
from workspace.encryption import encrypt
from workspace.errors import Invalid, NotFound
from workspace.models import Audited
from workspace.principal import Principal

SET_UP = "set up model APIs"
_PLAIN = {"input_price_usd", "output_price_usd", "offers_tools"}


def try_new(*, by: Principal, new: NewProvider) -> Tested:
    require_admin(by, SET_UP)
    return _probe(by, Connection(new.kind).with_changes(new), new)


def add_provider(*, by: Principal, new: NewProvider, tested: Tested) -> Provider:
    with acting(by):
        require_admin(by, SET_UP)
        runtime = Runtime(
            workspace_id=by.workspace_id,
            kind=Runtime.Kind.MODEL_API,
            tool=new.kind,
            label=tested.connection.host[:80] if new.kind == ProviderKind.COMPATIBLE else new.kind.label,
        )
        provider = _save(Provider(runtime=runtime, kind=new.kind), new, tested)
        audit.record(by, Audited.PROVIDER_ADDED, runtime.label, runtime.pk, host=tested.connection.host)
        write_runtime_permissions(runtime)
        if not Runtime.objects.filter(workspace=by.workspace_id, is_default=True).exists():
            choose_default_runtime(by=by, runtime=runtime)
        return provider


def update_provider(*, by: Principal, provider: Provider, changes: ProviderChanges) -> Provider:
    require_admin(by, SET_UP)
    # A key that can no longer be read can still be replaced.
    stored = Connection(provider.kind, provider.base_url, "", provider.default_model)
    stored = stored if changes.api_key else provider.unseal()
    connection = stored.with_changes(changes)
    priced = changes if "output_price_usd" in changes.model_fields_set else provider
    tested = _probe(by, connection, priced) if connection != stored else None
    with acting(by):
        current = _current(by, provider)
        before = _audited_settings(current)
        _save(current, changes, tested)
        changed = [name for name, value in _audited_settings(current).items() if value != before[name]]
        if changed := changed + ["api_key"] * bool(changes.api_key):
            audit.record(
                by, Audited.PROVIDER_CHANGED, current.runtime.label, current.pk, host=connection.host, settings=changed
            )
        return current


def try_again(*, by: Principal, provider: Provider) -> Tested | Invalid:
    require_admin(by, SET_UP)
    try:
        return _probe(by, provider.unseal(), provider)
    except Invalid as failure:
        return failure


def record_test(*, by: Principal, provider: Provider, result: Tested | Invalid) -> Provider:
    """While its last test has failed, its runs wait and say why."""
    with acting(by):
        current = _current(by, provider)
        if current.unseal() != provider.unseal():
            return current  # it was changed, and so tested, meanwhile
        if isinstance(result, Tested):
            return _save(current, ProviderChanges(), result)
        cause = " ".join(result.fields.values())
        current.runtime.state, current.tested_at = Runtime.State.BROKEN, timezone.now()
        current.runtime.detail = f"{cause} An admin can then test it again, under Settings, Models."
        return _save(current, ProviderChanges(), None)


def remove_provider(*, by: Principal, provider: Provider) -> None:
    """Its key is erased. The runtime stays, for the runs and versions that name it."""
    with acting(by):
        runtime = _current(by, provider).runtime
        Provider.objects.filter(pk=runtime.pk).delete()
        audit.record(by, Audited.PROVIDER_REMOVED, runtime.label, runtime.pk)
        was_default = runtime.is_default
        runtime.state, runtime.detail, runtime.is_default = Runtime.State.MISSING, "", False
        runtime.save()
        write_runtime_permissions(runtime)
        if was_default and (heir := Provider.objects.visible_to(by).order_by("created_at").first()):
            choose_default_runtime(by=by, runtime=heir.runtime)
        cancel_runs(Run.objects.leased().filter(runtime=runtime), f"{by.actor.name} removed {runtime.name}.")
        _announce(runtime)


def _audited_settings(provider: Provider) -> dict[str, object]:
    names = ("base_url", "default_model", *sorted(_PLAIN))
    return {"name": provider.runtime.label} | {name: getattr(provider, name) for name in names}


def _probe(by: Principal, connection: Connection, priced: Provider | ProviderChanges) -> Tested:
    tested: Tested = import_module("crewroom.integrations.model_apis.probe").probe(connection)
    prices = priced.input_price_usd, priced.output_price_usd
    import_module("crewroom.integrations.model_apis.trial").call_once(tested.connection, prices, partial(pay_ahead, by))
    return tested


def _current(by: Principal, provider: Provider) -> Provider:
    require_admin(by, SET_UP)
    if current := Provider.objects.visible_to(by).filter(pk=provider.pk).first():
        return current
    raise NotFound("This provider has been removed.")


def _save(provider: Provider, changes: ProviderChanges, tested: Tested | None) -> Provider:
    runtime = provider.runtime
    runtime.label = changes.name or runtime.label
    others = Provider.objects.filter(runtime__workspace=runtime.workspace_id).exclude(pk=runtime.pk)
    if runtime.label.casefold() in map(str.casefold, others.values_list("runtime__label", flat=True)):
        raise Invalid.at("name", f"There is already a provider called {runtime.label}. Give this one another name.")
    for name, value in changes.model_dump(include=_PLAIN, exclude_unset=True).items():
        setattr(provider, name, value)
    if (provider.input_price_usd is None) != (provider.output_price_usd is None):
        missing = "input_price_usd" if provider.input_price_usd is None else "output_price_usd"
        raise Invalid.at(missing, "Give both prices, or neither.")
    if tested:
        _take(provider, tested)
    runtime.save()
    provider.save()
    _announce(runtime)
    return provider


def _take(provider: Provider, tested: Tested) -> None:
    runtime, connection = provider.runtime, tested.connection
    provider.base_url, provider.default_model = connection.base_url, connection.default_model
    provider.sealed_secrets = encrypt(connection.api_key) if connection.api_key else ""
    provider.tested_at = timezone.now()
    runtime.state, runtime.detail = Runtime.State.READY, ""
    runtime.confinement = f"Runs on the server, with no shell or repository. Its default is {connection.default_model}."
    runtime.model_choices = [{"value": value, "label": label} for value, label in tested.models.items()]
    runtime.effort_choices = [{"value": value, "label": label} for value, label in EFFORTS[provider.kind].items()]


def _announce(runtime: Runtime) -> None:
    events.announce(runtime.workspace_id, "runtimes")
    agents = Agent.objects.filter(runtime=runtime)
    for agent in agents:
        events.agent_changed(agent)
    if agents:
        events.wake(runtime)
