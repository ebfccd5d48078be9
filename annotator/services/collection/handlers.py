from annotator.services.attempts import Handler
from annotator.services.collection import copies

HANDLERS: dict[str, Handler] = {"copies": copies.group}
