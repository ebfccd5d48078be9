"""The application that a WSGI server runs."""

import gc
import os
from importlib import import_module
from pathlib import Path

from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse

from crawler.contract import site_of

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
application = get_wsgi_application()
# Loads every view, the queues and the list of sites now, so that no visitor waits for them.
reverse("home")
import_module("annotator.queues").app.connection_for_write().get_transport_cls()
import_module("sqlalchemy.dialects.sqlite")
site_of("https://example.org/")
# Likewise the templates, which each process would otherwise compile for itself.
templates = Path(__file__).parents[1] / "templates"
for template in templates.rglob("*.html"):
    get_template(template.relative_to(templates).as_posix())
# What is loaded by now stays, so no request's garbage collection needs to go through it.
gc.freeze()
gc.set_threshold(10_000)
