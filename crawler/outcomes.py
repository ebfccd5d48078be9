"""Why an address gave no snapshot."""

from crawler.contract import Exclusion, Outcome
from language.messages import Message, message


class Failure(Exception):
    """Ends the work on one address. Its arguments are positional so that it can be pickled."""

    def __init__(
        self,
        outcome: Outcome,
        cause: Message,
        exclusion: Exclusion | None = None,
        status: int | None = None,
        url: str = "",
    ) -> None:
        super().__init__(outcome, cause, exclusion, status, url)
        self.outcome = outcome
        self.cause = cause
        self.exclusion = exclusion
        self.status = status
        self.url = url


def too_large(limit: int) -> Failure:
    cause = message("The page is larger than the limit of %(size)s MB.", size=f"{limit / 1e6:g}")
    return Failure(Outcome.TOO_LARGE, cause)


def timed_out(limit: float) -> Failure:
    cause = message("The site took longer than %(seconds)s seconds.", seconds=f"{limit:g}")
    return Failure(Outcome.TIMEOUT, cause)


def for_status(status: int) -> Failure:
    if status in (404, 410):
        outcome = Outcome.NOT_FOUND
        cause = message("The site has no such page (HTTP %(status)s).", status=status)
    elif status in (401, 403, 429, 451):
        outcome = Outcome.BLOCKED
        cause = message(
            "The site turned Miyar away (HTTP %(status)s). Upload a copy saved in a browser.",
            status=status,
        )
    else:
        outcome = Outcome.HTTP_ERROR
        cause = message("The site answered with an error (HTTP %(status)s).", status=status)
    return Failure(outcome, cause, status=status)
