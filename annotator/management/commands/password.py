from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from annotator.management import base
from annotator.management.study_command import user_named
from annotator.services import accounts


class Command(base.Command):
    help = "Print a one-time link with which someone chooses a new password."
    offers_json = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        path = reverse("join", args=[accounts.new_password_token(user=user_named(email))])
        self.stdout.write((settings.MIYAR_URL or "http://127.0.0.1:8000") + path)
        if not settings.MIYAR_URL:
            self.note("If Miyar runs on another port, put that in place of 8000.")
