"""Giving a workspace a model API, on the scripted model.

with ScriptedProvider() as model, Installation(folder, env=model.env) as installation:
    ada = installation.start().person("Ada", "owner")
    add_provider(ada, model, "anthropic")
    model.script(Call("search_issues", {"query": "export"}), Say("Nothing."))
"""

from tests.support.scripted_model.provider import KEY

DEFAULT_MODELS = {"anthropic": "claude-sonnet-4-6", "openai": "gpt-5.2", "openai_compatible": "local-model"}


def settings_of(model, kind, **settings):
    return {"kind": kind, "base_url": model.url, "api_key": KEY, "default_model": DEFAULT_MODELS[kind], **settings}


def add_provider(admin, model, kind="anthropic", **settings):
    """To a real installation. Its `id` is also its runtime's."""
    return admin.post("/v1/providers", **settings_of(model, kind, **settings))
