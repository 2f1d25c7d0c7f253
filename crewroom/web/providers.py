from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from agents.models import Provider, Runtime
from agents.providers import USUAL_ADDRESSES, NewProvider, ProviderChanges, ProviderKind
from crewroom.actions import providers as actions
from crewroom.actions.writing import require_admin
from crewroom.web.pages import at_most_once, done, in_workspace, show
from workspace.inputs import parse
from workspace.principal import Principal


@in_workspace("GET")
def provider_list(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, actions.SET_UP)
    providers = Provider.objects.visible_to(by).order_by("created_at")
    return show(request, by, "settings/models.html", providers=providers)


@in_workspace("GET", "POST", fetches=True)
def add(request: HttpRequest, by: Principal) -> HttpResponse:
    require_admin(by, actions.SET_UP)
    if request.method == "GET":
        if (kind := request.GET.get("kind", ProviderKind.ANTHROPIC)) not in ProviderKind.values:
            raise Http404
        return _form(request, by, Provider(kind=kind), is_new=True)
    new = parse(NewProvider, _filled_in(request) | {"kind": request.POST.get("kind")})
    tested = actions.try_new(by=by, new=new)
    return at_most_once(
        request, by, lambda: done("runtimes", toast=_works(actions.add_provider(by=by, new=new, tested=tested)))
    )


@in_workspace("GET", "POST", fetches=True)  # saving twice is the same as once
def edit(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    provider = _provider(by, id)
    if request.method == "GET":
        return _form(request, by, provider, is_new=False)
    actions.update_provider(by=by, provider=provider, changes=parse(ProviderChanges, _filled_in(request)))
    return done("runtimes", toast="Saved.")


@in_workspace("POST", fetches=True)  # each press is a new test
def test(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    provider = _provider(by, id)
    provider = actions.record_test(by=by, provider=provider, result=actions.try_again(by=by, provider=provider))
    works = provider.runtime.state == Runtime.State.READY
    return done("runtimes", toast=_works(provider) if works else "The test failed. Its runs wait until one passes.")


@in_workspace("POST")
def remove(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    actions.remove_provider(by=by, provider=_provider(by, id))
    return done("runtimes")


def _form(request: HttpRequest, by: Principal, provider: Provider, *, is_new: bool) -> HttpResponse:
    usual = USUAL_ADDRESSES.get(provider.kind)
    return show(request, by, "settings/model.html", provider=provider, is_new=is_new, usual_address=usual)


def _filled_in(request: HttpRequest) -> dict[str, object]:
    """A name or key that is left empty stays as it is."""
    given = {name: request.POST[name] for name in ProviderChanges.model_fields if name in request.POST}
    kept = {name for name in ("name", "api_key") if not str(given.get(name, "")).strip()}
    return {name: value for name, value in given.items() if name not in kept}


def _works(provider: Provider) -> str:
    return f"Connected: {provider.default_model} answered."


def _provider(by: Principal, id: UUID) -> Provider:
    return get_object_or_404(Provider.objects.visible_to(by), pk=id)


routes = [
    path("settings/models", provider_list, name="providers"),
    path("settings/models/new", add, name="new_provider"),
    path("settings/models/<uuid:id>", edit, name="edit_provider"),
    path("settings/models/<uuid:id>/test", test, name="test_provider"),
    path("settings/models/<uuid:id>/remove", remove, name="remove_provider"),
]
