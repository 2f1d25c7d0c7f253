from django.urls import include, path

from crewroom.api.health import healthz

urlpatterns = [
    path("healthz", healthz),
    path("v1/", include("crewroom.api.urls")),
    path("", include("crewroom.web.urls")),
]
