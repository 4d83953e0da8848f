from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.cache import never_cache

from projects.models import Job
from projects.views.access import membership


@login_required
@never_cache
def job_progress(request: HttpRequest, key: str, job_id: int) -> HttpResponse:
    job = get_object_or_404(membership(request, key).study.jobs.defer("upload"), pk=job_id)
    if job.state == Job.State.RUNNING and job.due < timezone.now():
        job.step = "Interrupted. Waiting to start again"
    return JsonResponse(
        {"state": job.state, "step": job.step, "done": job.done, "total": job.total}
    )
