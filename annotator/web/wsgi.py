"""The application that a WSGI server runs."""

import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
application = get_wsgi_application()
# Imports every view now, so that the first visitor does not wait for it.
reverse("home")
