"""Small files of judgements, and what a study holds after importing them."""

from django.apps import apps

from annotation.models import Judgement

HEAD = "item,annotator,label\n"


def table(*labels, head=HEAD, extra=""):
    """Two people judge each item."""
    return head + "".join(f"i{n // 2},r{n % 2},{x}{extra}\n" for n, x in enumerate(labels))


def counting(**filters):
    """People's first answers that count, by item and annotator."""
    rows = Judgement.objects.filter(status="counted", repeat=0, round__purpose="main", **filters)
    rows = rows.order_by("item__key", "annotator")
    return [next(iter(answer.values())) for answer in rows.values_list("answer", flat=True)]


def everything():
    """Every row of the studies' tables."""
    models = [
        x for app in ("projects", "annotation") for x in apps.get_app_config(app).get_models()
    ]
    return {model.__name__: list(model.objects.order_by("pk").values()) for model in models}
