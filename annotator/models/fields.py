"""Fields and behaviour that several tables share."""

from typing import Any

import msgspec
from django.db import models


class StructField(models.JSONField):
    """JSON in the database; in Python, the given type, such as a Struct or a list of them."""

    def __init__(self, shape: Any, **options: Any) -> None:
        self.shape = shape
        super().__init__(**options)

    def deconstruct(self) -> Any:
        # Migrations see plain JSON, so they never depend on today's classes.
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.JSONField", args, options

    def clone(self) -> Any:
        _, _, args, options = self.deconstruct()
        return models.JSONField(*args, **options)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return None if value is None else msgspec.json.decode(value, type=self.shape)

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(msgspec.to_builtins(value))


class Evidence(models.Model):
    """A row that is never edited: a correction is a new row."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} is evidence and is never edited.")
        super().save(*args, **options)
