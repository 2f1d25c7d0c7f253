from django.urls import include, path

from crewroom.api import github
from crewroom.api.health import healthz, readyz
from crewroom.api.hooks import deliver
from crewroom.api.metrics import metrics
from crewroom.api.slack import slack_event

urlpatterns = [
    path("healthz", healthz),
    path("readyz", readyz),
    path("metrics", metrics),
    path("hooks/<uuid:id>", deliver, name="hook"),
    path("hooks/slack/<uuid:id>", slack_event),
    path("hooks/github/<uuid:id>", github.deliver),
    path("v1/", include("crewroom.api.urls")),
    path("", include("crewroom.web.urls")),
]

handler400 = "crewroom.web.errors.bad_request"
handler404 = "crewroom.web.errors.not_found"
handler500 = "crewroom.web.errors.server_error"
