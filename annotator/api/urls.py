"""The API's addresses: a router for each topic, and the page that describes them."""

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path, re_path
from django.views.generic import TemplateView

from annotator.api import (
    agreement,
    assess,
    datasets,
    imports,
    mistakes,
    pages,
    reviews,
    rounds,
    runs,
    studies,
)
from annotator.api.base import api

api.add_decorator(mistakes.refusing_unknown_options)
for topic in (studies, pages, imports, rounds, reviews, agreement, datasets, runs, assess):
    api.add_router("", topic.router)

routes = api.urls
# Before the last, which is the library's root and answers with a page.
routes[0].insert(-1, re_path("", mistakes.no_operation))
for pattern in routes[0]:
    assert isinstance(pattern, URLPattern)
    # Each operation asks for a token, so none is sent to the sign-in page.
    pattern.callback = login_not_required(mistakes.naming_methods(pattern.callback))

urlpatterns = [
    path("api/", TemplateView.as_view(template_name="accounts/api.html"), name="api-docs"),
    path("api/v1/", routes),
]
