"""Gives a table's reasons for missing intervals once, under the table, and not in every cell."""

from django import template
from django.template.base import Parser, Token
from django.template.loader import render_to_string

register = template.Library()
# An asterisk after a figure would be read as significance.
MARKS = "†‡§¶"


class FootnotesNode(template.Node):
    def __init__(self, nodelist: template.NodeList) -> None:
        self.nodelist = nodelist

    def render(self, context: template.Context) -> str:
        marks: dict[str, str] = {}
        with context.push(footnote_marks=marks):
            table = self.nodelist.render(context)
        return table + render_to_string("results/footnotes.html", {"marks": marks})


@register.tag
def footnotes(parser: Parser, token: Token) -> FootnotesNode:
    """`{% footnotes %}` and `{% endfootnotes %}` go around a table."""
    nodelist = parser.parse(("endfootnotes",))
    parser.delete_first_token()
    return FootnotesNode(nodelist)


@register.simple_tag
def footnote_mark(marks: dict[str, str], text: str) -> str:
    """Records the note, and gives its mark. After the last mark they are doubled, as in print."""
    rounds, place = divmod(len(marks), len(MARKS))
    return marks.setdefault(text, MARKS[place] * (rounds + 1))
