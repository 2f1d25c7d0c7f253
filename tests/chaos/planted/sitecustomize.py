"""On a server's PYTHONPATH, plants the bugs that PLANT names, for the checker to find."""

import os
import sys
import threading
from importlib import import_module
from importlib.machinery import PathFinder


def forgets_keys(resends):
    resends.once = lambda by, *, handle, **_: handle()


def answers_twice(delivery):
    add = delivery.add_message
    delivery.add_message = lambda *given, **named: add(*given, **named) and add(*given, **named)


def ignores_access(gate):
    gate._if_directed_by = lambda *_, **__: True


def ignores_concurrency(claim):
    claim.within_agents_concurrency = lambda runs: runs.alias(in_use=import_module("django.db.models").Value(0))


def acknowledges_before_storing(webhooks):
    """Does no harm until the server is killed."""
    take = webhooks.take_delivery

    def later(*given, **named):
        threading.Timer(3, take, given, named).start()
        return webhooks.Firing(pk=import_module("uuid").uuid5(given[0].pk, given[1])), True

    webhooks.take_delivery = later


BUGS = {
    "forgets_keys": ("resends", forgets_keys),
    "answers_twice": ("delivery", answers_twice),
    "ignores_access": ("gate", ignores_access),
    "ignores_concurrency": ("claim", ignores_concurrency),
    "acknowledges_before_storing": ("automations.webhooks", acknowledges_before_storing),
}
PLANTED = {f"crewroom.actions.{BUGS[name][0]}": BUGS[name][1] for name in os.environ.get("PLANT", "").split()}


class Planter:
    """Changes a module as soon as it is loaded, before another takes names from it."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name not in PLANTED:
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (load(module), PLANTED[name](module))
        return spec


sys.meta_path.insert(0, Planter)
