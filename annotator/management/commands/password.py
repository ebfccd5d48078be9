from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from annotator.management import base
from annotator.models.accounts import User
from annotator.services import accounts
from annotator.services.archive import schema
from language.messages import Refused


class Command(base.Command):
    help = "Print a one-time link with which someone chooses a new password."
    offers_json = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        schema.require_latest()
        user = User.objects.filter(email=email.lower(), is_active=True).first()
        if not user:
            raise Refused("No account has the address %(email)s.", email=email)
        path = reverse("join", args=[accounts.new_password_token(user=user)])
        self.stdout.write((settings.MIYAR_URL or "http://127.0.0.1:8000") + path)
        if not settings.MIYAR_URL:
            self.note("If Miyar runs on another port, put that in place of 8000.")
