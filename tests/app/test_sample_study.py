import pytest
from django.core.management import call_command
from django.urls import reverse

from annotator.models.accounts import User
from annotator.models.studies import Study
from annotator.services import accounts
from tests.factories import PASSWORD


@pytest.mark.django_db(transaction=True)
def test_the_sample_fills_every_stage_and_lets_only_the_admin_in(client, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    call_command("demo")
    assert not any(user.is_active or user.has_usable_password() for user in User.objects.all())

    signed_up = {
        "name": "A",
        "email": "a@example.org",
        "password1": PASSWORD,
        "password2": PASSWORD,
    }
    client.post(reverse("join", args=[accounts.first_admin_token()]), signed_up)

    response = client.get(reverse("study", args=[Study.objects.get().pk]))
    shown = response.context
    assert "invented" in response.text and "model-labelled" in response.text
    assert shown["flow"].excluded and shown["counts"]["differs"] and shown["queues"][0].has_work
    assert shown["version"].high and shown["version"].low
    assert shown["run"].metrics["balanced_accuracy"].value > 0.6
