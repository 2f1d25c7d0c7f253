"""An installation whose model is scripted, with its logs hidden."""

from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from tempfile import TemporaryDirectory

from tests.support.installation import Installation
from tests.support.scripted_model.provider import ScriptedProvider


@contextmanager
def scripted_server() -> Iterator[tuple[Installation, ScriptedProvider]]:
    with (
        TemporaryDirectory() as folder,
        redirect_stdout(None),
        ScriptedProvider() as model,
        Installation(folder, model.env) as installation,
    ):
        yield installation, model
