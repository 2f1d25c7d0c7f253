import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crewroom.settings")
django.setup(set_prefix=False)

from crewroom.routing import build_application  # noqa: E402  (models need the apps loaded)

application = build_application()
