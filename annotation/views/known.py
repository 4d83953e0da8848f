"""A stage's known items: attention checks, gold items, practice and the test."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from annotation import uploads
from annotation.crowd import known, preparing
from annotation.models import Judgement, Stage
from annotation.views.browsing import picture
from annotation.views.frame import asking_stage, page_of, study_page
from projects.errors import InputError
from projects.feedback import Feedback
from projects.files.media import Media
from projects.receiving import Received
from projects.text import counted
from projects.views.access import membership
from projects.views.forms import FilesForm, bound, cleaned, csv_download, line, reporting


class KnownForm(forms.Form):
    use = forms.ChoiceField(label="Use", choices=known.USES)
    feedback = line(2000, label="Feedback", required=False)


@login_required
def overview(request: HttpRequest, key: str, stage_key: str) -> HttpResponse:
    member = membership(request, key)
    stage, form = asking_stage(member, stage_key), bound(request, FilesForm)
    task_type, items = stage.task_type, preparing.known_items(stage)
    variables = task_type.variables()
    columns = [x for x in task_type.columns if x in dict(stage.columns)] or task_type.columns[:1]
    if "csv" in request.GET:
        use, told = known.further_columns(task_type)
        header = ["id", use, *columns, *(f"gold_{name}" for name in variables), told]
        return csv_download(f"{key}-known.csv", iter([header]))
    if form.is_valid():
        with reporting(request, form, "upload") as feedback:
            new = _add(stage, form.cleaned_data["upload"], feedback)
            messages.success(request, f"Added {counted(new, 'known item')}.")
            return redirect(request.path)

    page = page_of(
        request,
        items.annotate(
            met=Count("tasks__leases__passed"),
            right=Count("tasks__leases", filter=Q(tasks__leases__passed=True)),
        ).order_by("use", "pk"),
    )
    rows = [
        {"item": x, "text": task_type.summary(x.record), "picture": picture(x.media)}
        | {"use": known.USES[x.use], "right": known.read_out(x.expected["gold"], variables)}
        | {"unscored": known.is_right(x.expected["gold"], variables, []) is None}
        for x in page
    ]
    counts = dict(items.order_by().values_list("use").annotate(Count("pk")))
    context = {"page": page, "rows": rows, "counts": counts, "columns": columns}
    context |= {"variables": variables}
    return study_page(request, member, "crowd/known.html", stage=stage, form=form, **context)


@login_required
@require_POST
def from_judgement(request: HttpRequest, key: str, judgement_id: int) -> HttpResponse:
    own = Judgement.objects.filter(round__stage__study=membership(request, key).study)
    found = get_object_or_404(
        own.filter(item__state="active", protocol=F("item__stage__current_protocol")),
        pk=judgement_id,
    )
    with reporting(request):
        sent, names = cleaned(request, KnownForm), request.POST.getlist("question")
        preparing.make_known(found.item, sent["use"], names, found.answer, sent["feedback"])
        messages.success(request, "Added a copy of the item, with that answer as the right one.")
        return redirect("known", key, found.item.stage.key)
    return redirect("judgement", key, judgement_id)


def _add(stage: Stage, received: list[Received], feedback: Feedback) -> int:
    with uploads.zipped(received) as zips:
        delivery = uploads.sort_out(zips)
        if delivery.source is None:
            raise InputError("There is no table among these files: CSV, TSV, xlsx, ods or JSON.")
        table = known.known_table(delivery.source, stage.task_type)
        file = known.read_known(table, stage.task_type, Media(delivery.files), feedback)
        return preparing.add_known(stage, file, feedback)
