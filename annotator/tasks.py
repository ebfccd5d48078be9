"""The one Celery task. What a job does, and how far it got, is in the database."""

from annotator.queues import RUN_JOB, app
from annotator.services import attempts
from annotator.services.collection import handlers as collection
from annotator.services.learning import handlers as learning

HANDLERS = collection.HANDLERS | learning.HANDLERS


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    attempts.run(job_id, HANDLERS)
