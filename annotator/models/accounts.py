"""People, and the one-time links that let them in."""

from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils.translation import gettext_lazy as _

# How the address of a simulated or imported person ends.
MADE_UP = ".invalid"


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser):
    email = models.EmailField(_("Email address"), unique=True)
    name = models.CharField(_("Name"), max_length=100)
    is_admin = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # Simulated and imported reviewers are inactive without this, and stay so.
    deactivated_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar[Users] = Users()

    USERNAME_FIELD = "email"

    def __str__(self) -> str:
        return self.name

    @property
    def is_stand_in(self) -> bool:
        """A simulated or imported person, whose address is made up."""
        return not self.is_active and self.email.endswith(MADE_UP)


class Invitation(models.Model):
    class Kind(models.TextChoices):
        FIRST_ADMIN = "first admin"
        JOIN = "join"
        NEW_PASSWORD = "new password"

    kind = models.CharField(max_length=20, choices=Kind)
    token_hash = models.CharField(max_length=64, unique=True)
    study = models.ForeignKey("Study", models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=20, blank=True)
    name = models.CharField(max_length=100, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)


class Token(models.Model):
    """Lets a program use the API as its owner. Only a hash of the secret is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True)
