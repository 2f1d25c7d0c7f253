"""The server's settings, with a database in memory and without what only pages need."""

from crewroom.settings import *  # noqa: F403

INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "guardian", "workspace", "agents", "runs"]
AUTHENTICATION_BACKENDS = ["guardian.backends.ObjectPermissionBackend"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
