"""The page on which a study opens for an adjudicator, who may not see its progress."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.models import Judgement
from projects.models import Membership


def adjudicator_home(request: HttpRequest, member: Membership) -> HttpResponse:
    """Redirects to the queue of the first stage with answers, or else the first with annotators."""
    study = member.study
    asking = [stage for stage in study.stages.all() if not stage.asks_nobody]
    if not asking:
        return render(request, "crowd/adjudicator.html", {"member": member, "study": study})
    answered = (stage for stage in asking if Judgement.objects.filter(round__stage=stage).exists())
    return redirect("adjudication", study.key, next(answered, asking[0]).key)
