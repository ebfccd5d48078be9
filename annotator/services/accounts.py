"""One-time links: the first admin's, invitations to a study, and new passwords."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator import access
from annotator.models.accounts import Invitation, User
from annotator.models.studies import Member, Study
from annotator.services import history
from language.messages import Refused, message

INVITATION_DAYS = 14


def first_admin_token() -> str | None:
    """A token that creates the admin, while there is none. It replaces any earlier one."""
    if User.objects.filter(is_admin=True).exists():
        return None
    Invitation.objects.filter(kind=Invitation.Kind.FIRST_ADMIN).delete()
    return _issue(Invitation.Kind.FIRST_ADMIN, days=1)


@transaction.atomic
def invite(*, by: User, study: Study, role: str, name: str) -> str:
    access.require_lead(by, study)
    history.record(study, by, message("Invited %(name)s.", name=name))
    return _issue(
        Invitation.Kind.JOIN, INVITATION_DAYS, study=study, role=role, name=name, created_by=by
    )


def withdraw(*, by: User, invitation: Invitation) -> None:
    access.led(by, Invitation, invitation.pk).delete()


def new_password_token(*, user: User) -> str:
    """For an admin, or whoever can run commands on the server, to pass on."""
    Invitation.objects.filter(kind=Invitation.Kind.NEW_PASSWORD, user=user).delete()
    return _issue(Invitation.Kind.NEW_PASSWORD, days=1, user=user)


def usable() -> QuerySet[Invitation]:
    return Invitation.objects.filter(used_at=None, expires_at__gt=timezone.now())


def find(token: str) -> Invitation | None:
    return usable().select_related("study", "user").filter(token_hash=_hash(token)).first()


@transaction.atomic
def sign_up(*, invitation: Invitation, name: str, email: str, password: str) -> User:
    is_admin = invitation.kind == Invitation.Kind.FIRST_ADMIN
    user = User(name=name, email=email.lower(), is_admin=is_admin)
    user.set_password(password)
    user.save()
    accept(by=user, invitation=invitation)
    return user


@transaction.atomic
def accept(*, by: User, invitation: Invitation) -> None:
    study = invitation.study
    if study and study.members.filter(user=by).exists():
        raise Refused("You are already in this study. The link still works for someone else.")
    _use(invitation)
    if study:
        Member.objects.create(study=study, user=by, role=invitation.role)
        history.record(study, by, message("Joined the study."))


@transaction.atomic
def set_password(*, invitation: Invitation, user: User, password: str) -> None:
    _use(invitation)
    user.set_password(password)
    user.save(update_fields=["password"])


def _issue(kind: str, days: int, **details: Any) -> str:
    token = secrets.token_urlsafe(24)
    expires_at = timezone.now() + timedelta(days=days)
    Invitation.objects.create(kind=kind, token_hash=_hash(token), expires_at=expires_at, **details)
    return token


def _use(invitation: Invitation) -> None:
    if not usable().filter(pk=invitation.pk).update(used_at=timezone.now()):
        raise Refused("This link has been used or has expired. Ask for a new one.")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
