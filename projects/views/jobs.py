from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from projects.models import Job
from projects.views.access import Role, membership


@login_required
@require_safe
@never_cache
def job_progress(request: HttpRequest, key: str, job_id: int) -> HttpResponse:
    member = membership(request, key, Role.ADJUDICATOR)
    jobs = member.study.jobs.all()
    # An adjudicator waits only for the job that fills a large stage's queue.
    jobs = jobs.filter(kind="contested") if member.is_adjudicator else jobs
    job = get_object_or_404(jobs, pk=job_id)
    if job.state == Job.State.RUNNING and job.due < timezone.now():
        job.step = "Interrupted. Waiting to start again"
    return JsonResponse(
        {"state": job.state, "step": job.step, "done": job.done, "total": job.total}
    )
