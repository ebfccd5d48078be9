"""The API's addresses: a router for each topic."""

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path

from annotator.api import assess
from annotator.api.base import api

api.add_router("", assess.router)

routes = api.urls
for pattern in routes[0]:
    assert isinstance(pattern, URLPattern)
    # Each operation asks for a token, so none is sent to the sign-in page.
    login_not_required(pattern.callback)

urlpatterns = [path("api/v1/", routes)]
