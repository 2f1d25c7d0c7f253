import subprocess
import sys

from django.core.management import call_command


def test_the_command_and_the_daemon_import_no_django():
    script = """
import importlib, pkgutil, sys
import crewroom.cli.main, crewroom.daemon
for module in pkgutil.walk_packages(crewroom.daemon.__path__, "crewroom.daemon."):
    importlib.import_module(module.name)
print("crewroom.daemon.service" in sys.modules, "django" in sys.modules)
"""

    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60) == "True False\n"


def test_the_migrations_are_up_to_date(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_server_loads_no_large_library_that_it_may_never_need(tmp_path):
    large = {"django.test", "drf_spectacular.openapi", "pydantic_ai", "mcp", "obstore", "lxml", "PIL", "cel"}
    large |= {"requests", "jwt", "qrcode"}  # for signing in
    set_up = "from crewroom.cli.installation import data_folder, set_up; set_up(data_folder.locate())"
    script = f"{set_up}; import sys, crewroom.asgi, crewroom.urls; print({large} & set(sys.modules))"
    env = {"CREWROOM_DATA_DIR": str(tmp_path)}

    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True, timeout=60) == "set()\n"
