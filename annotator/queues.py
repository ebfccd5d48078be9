"""The Celery app, through which services queue tasks by name."""

from celery import Celery

RUN_JOB = "miyar.run_job"

app = Celery("miyar", include=["annotator.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
