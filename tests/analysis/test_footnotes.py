"""A table says once why its figures have no intervals."""

from django.template import Context, Template
from django.utils.html import strip_tags

FIGURES = '{% for result in results %}{% include "results/figure.html" %} {% endfor %}'


def text_of(template, *reasons):
    results = [{"measure": "kl", "value": 0.5, "low": None, "reason": x} for x in reasons]
    return Template(template).render(Context({"results": results}))


def test_each_reason_has_one_mark_and_one_note():
    html = text_of("{% footnotes %}" + FIGURES + "{% endfootnotes %}", "Few.", "<b>", "Few.", None)
    words = strip_tags(html.replace("<br>", " ")).split()
    assert words == ["0.500†", "0.500‡", "0.500†", "0.500", "†", "Few.", "‡", "&lt;b&gt;"]


def test_a_figure_after_the_table_keeps_its_reason_beside_it():
    html = text_of("{% footnotes %}{% endfootnotes %}" + FIGURES, "Few.")
    assert strip_tags(html).split() == ["0.500", "Few."]
