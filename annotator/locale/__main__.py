"""Gathers the interface's text into the Arabic catalogue and compiles it. Needs GNU gettext."""

import os
import subprocess
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import makemessages

LOCALE = Path(__file__).resolve().parent
CATALOGUE = LOCALE / "ar/LC_MESSAGES/django.po"


class Gather(makemessages.Command):
    xgettext_options = [
        *makemessages.Command.xgettext_options,
        "--keyword=Refused",
        "--keyword=message",
    ]
    # A guess from a similar sentence would put wrong Arabic on the screen.
    msgmerge_options = ["-q", "--backup=none", "--update", "--no-fuzzy-matching"]


if __name__ == "__main__":
    settings.configure(LOCALE_PATHS=[LOCALE])
    django.setup()
    os.chdir(LOCALE.parents[1])
    call_command(
        Gather(),
        locale=["ar"],
        ignore_patterns=["tests", "benchmarks", "build", "dist"],
        no_location=True,
        no_obsolete=True,
        no_wrap=True,
        verbosity=0,
    )
    subprocess.run(["msgfmt", "--check", "-o", CATALOGUE.with_suffix(".mo"), CATALOGUE], check=True)
