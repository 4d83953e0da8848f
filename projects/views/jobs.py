from datetime import timedelta

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from projects.models import Job
from projects.views.access import Role, membership

# A free runner takes a job sooner than this.
PICKED_UP = timedelta(seconds=2)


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
    elif job.state == Job.State.QUEUED and not job.step and job.due < timezone.now() - PICKED_UP:
        is_busy = Job.objects.filter(state=Job.State.RUNNING).exists()
        job.step = "Waiting for other jobs to finish" if is_busy else "Waiting for a job runner"
    return JsonResponse(
        {"state": job.state, "step": job.step, "done": job.done, "total": job.total}
    )
