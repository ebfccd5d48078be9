"""A job's live progress, and its buttons."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.jobs import Job
from annotator.services import jobs
from annotator.web.http import Request, back


def progress(request: Request, job_id: int) -> HttpResponse:
    job = access.led(request.user, Job, job_id)
    if "HX-Request" not in request.headers:
        return render(request, "jobs/detail.html", {"job": job, "study": job.study})
    # Only the polled form says what a job waits for, which spares every list of jobs the queries.
    ahead = [(one, access.is_lead(request.user, one.study)) for one in jobs.waited_for(job)]
    context = {"job": job, "ahead": ahead, "can_overtake": jobs.can_overtake(request.user, job)}
    response = render(request, "jobs/progress.html", context)
    if not job.is_active:
        # The page around the progress bar is out of date now.
        response["HX-Trigger"] = "job-ended"
    return response


@require_POST
def cancel(request: Request, job_id: int) -> HttpResponse:
    jobs.cancel(by=request.user, job=access.led(request.user, Job, job_id))
    return back(request)


@require_POST
def retry(request: Request, job_id: int) -> HttpResponse:
    jobs.retry(by=request.user, job=access.led(request.user, Job, job_id))
    return back(request)


@require_POST
def overtake(request: Request, job_id: int) -> HttpResponse:
    jobs.overtake(by=request.user, job=access.led(request.user, Job, job_id))
    return back(request)
