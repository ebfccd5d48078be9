"""What a waiting job waits for, and the button that lets it go first."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.jobs import Job
from annotator.services import jobs
from annotator.web.http import Request, back


def detail(request: Request, job_id: int) -> HttpResponse:
    job = access.led(request.user, Job, job_id)
    context = {
        "job": job,
        "is_polled": True,
        "running": [(one, access.is_lead(request.user, one.study)) for one in jobs.waited_for(job)],
        "can_overtake": jobs.can_overtake(request.user, job),
    }
    return render(request, "learning/waiting.html", context)


@require_POST
def overtake(request: Request, job_id: int) -> HttpResponse:
    jobs.overtake(by=request.user, job=access.led(request.user, Job, job_id))
    return back(request)
