import json
import shutil

import pytest

from tests.support.installation import Installation
from tests.support.shop import Shop


@pytest.fixture
def bare(tmp_path):
    """A computer with git and a shell, and no bubblewrap."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    with Installation(tmp_path, {"PATH": str(programs)}) as installation:
        yield installation


def test_doctor_says_what_to_install(bare):
    result = bare.command("doctor", "--json")

    found = {finding["name"]: finding for finding in json.loads(result.stdout)}
    assert (result.returncode, found["Git"]["ok"], found["Sandbox"]["ok"]) == (1, True, False)
    assert "apt install bubblewrap" in found["Sandbox"]["detail"]


def test_with_no_bubblewrap_a_runtime_says_so_and_what_must_be_confined_does_not_run(bare):
    shop = Shop(bare.start(), "--confine=sh", "--acp=tool=sh")

    said = {name: runtime["confinement"] for name, runtime in shop.ada.runtimes("sh", "tool").items()}
    assert said["tool"].startswith("No sandbox. Install bubblewrap") and "can't run" in said["sh"]
    run = shop.ada.run_in(shop.ada.mention(shop.ada.new_issue(), shop.agent))
    assert run["status"] == "failed" and "bubblewrap" in run["reason"]
