"""Templates can be laid out like code without a line break showing on the page."""

import re
from pathlib import Path

import pytest
from django.template import Context, Template

ROOT = Path(__file__).parents[2]
SENTENCE = """{% oneline %}
  <b>{{ name }}</b>
  {% if count %}
    &#32;has {{ count }} item
    {{ count|pluralize }}
  {% endif %}
  .
{% endoneline %}
"""


def render(source, **values):
    return Template(source).render(Context(values))


@pytest.mark.parametrize(("count", "text"), [(0, "<b>A</b>."), (2, "<b>A</b> has 2 items.")])
def test_line_breaks_beside_tags_render_as_nothing(count, text):
    assert render(SENTENCE, name="A", count=count) == text


def test_a_variable_keeps_its_white_space_and_is_escaped():
    assert render(SENTENCE, name="\n <i>\n&#32;") == "<b>\n &lt;i&gt;\n&amp;#32;</b>."


def test_line_breaks_between_words_or_attributes_stay():
    source = '{% oneline %}<a\n  {{ flag }}\n  id="a">two\n  words</a>{% endoneline %}\nnext'
    assert render(source, flag="hidden") == '<a\n  hidden\n  id="a">two\n  words</a>\nnext'


def test_no_template_indents_text_whose_white_space_is_shown():
    keeps_spaces = r'class="[^"]*\b(?:as-typed|multiline|notice error)\b[^"]*"(?:[^<>]*)>\n'
    paths = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("methods/*/templates/**/*.html")]
    assert paths
    for path in paths:
        source = re.sub(r"(?s){% oneline %}.*?{% endoneline %}", "", path.read_text("utf-8"))
        assert not re.findall(keeps_spaces, source), path
