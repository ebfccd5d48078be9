import os
import textwrap
import threading
import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from msgspec import Struct

from annotator.models.jobs import Job, Queue
from annotator.services import attempts, jobs
from child.events import Progress
from language.messages import Refused, message

CHILD = """
    import os, time
    from child.events import Progress
    from child.serve import serve
    from language.messages import Refused, message

    def handle(job, emit):
        print("a library's chatter")
        emit(Progress(message("Working"), os.getpid(), 1))
        if job["then"] == "refuse":
            raise Refused("No model named %(name)s.", name="x")
        if job["then"] == "die":
            os._exit(9)
        time.sleep(60)

    serve(dict, handle)
"""


class Work(Struct):
    then: str


@pytest.fixture
def job(study, lead):
    return jobs.enqueue(by=lead, study=study, kind="test", title=message("Test"), queue=Queue.TRAIN)


@pytest.fixture
def in_child(tmp_path, monkeypatch):
    (tmp_path / "test_child.py").write_text(textwrap.dedent(CHILD))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return lambda then: lambda attempt: list(attempt.run("test_child", Work(then), Progress))


def run(job, handler):
    attempts.run(job.pk, {"test": handler})
    job.refresh_from_db()


def go_silent(job):
    long_ago = timezone.now() - timedelta(hours=1)
    Job.objects.filter(pk=job.pk).update(state="running", heartbeat_at=long_ago)


def test_a_message_that_arrives_twice_runs_the_job_once(job):
    calls = []
    for _ in range(2):
        run(job, calls.append)

    assert (len(calls), job.state) == (1, "done")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("then", "cause"), [("refuse", "No model named x."), ("die", "status 9")])
def test_a_failed_child_leaves_its_cause_and_log(job, in_child, then, cause):
    run(job, in_child(then))

    assert job.state == "failed"
    assert cause in str(job.cause)
    assert job.log == "a library's chatter"


@pytest.mark.django_db(transaction=True)
def test_cancelling_kills_the_child(job, lead, in_child):
    def work():
        attempts.run(job.pk, {"test": in_child("wait")})
        connection.close()

    worker = threading.Thread(target=work)
    worker.start()
    while worker.is_alive() and not Job.objects.get().done:
        time.sleep(0.1)

    jobs.cancel(by=lead, job=job)
    worker.join()

    job.refresh_from_db()
    assert job.state == "cancelled"
    with pytest.raises(ProcessLookupError):
        os.kill(job.done, 0)


def test_only_the_current_attempt_may_store_a_result(job):
    stored = []

    def store(attempt):
        with attempt.writing():
            stored.append(attempt.job.attempt)

    def thought_dead(attempt):
        go_silent(job)
        jobs.sweep()
        run(job, store)
        store(attempt)

    run(job, thought_dead)

    assert (stored, job.state) == ([2], "done")


def test_a_job_that_keeps_losing_its_worker_fails_and_can_be_retried(job, lead):
    for expected in ("queued", "queued", "failed"):
        go_silent(job)
        jobs.sweep()
        job.refresh_from_db()
        assert job.state == expected

    jobs.retry(by=lead, job=job)
    run(job, lambda attempt: None)

    assert (job.state, job.cause) == ("done", None)
    with pytest.raises(Refused):
        jobs.retry(by=lead, job=job)


def test_a_worker_that_is_shut_down_hands_its_job_back(job):
    def interrupted(attempt):
        raise SystemExit

    with pytest.raises(SystemExit):
        run(job, interrupted)

    assert Job.objects.get().state == "queued"
