"""Sentences for users, kept apart from their values so that a page can translate them later."""

from msgspec import Struct, field

Value = str | int | float


class Message(Struct, frozen=True):
    """English text with %(name)s slots. `make messages` gathers the text for translation."""

    text: str
    values: dict[str, Value] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.fill(self.text)

    def fill(self, text: str) -> str:
        """Put the values into `text`, this message in any language."""
        return text % self.values if self.values else text


def message(text: str, /, **values: Value) -> Message:
    return Message(text, values)


class Refused(Exception):
    """Something cannot be done, for a cause that the user can act on."""

    def __init__(self, text: str, /, **values: Value) -> None:
        super().__init__(text)
        self.message = Message(text, values)

    def __str__(self) -> str:
        return str(self.message)

    @classmethod
    def because(cls, reason: Message) -> "Refused":
        return cls(reason.text, **reason.values)
