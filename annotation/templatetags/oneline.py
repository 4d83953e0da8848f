"""`{% oneline %}` lets a template break a line where a space would show on the page.

That is so before a comma, for example, and anywhere in text whose line breaks are kept. Between
`{% oneline %}` and `{% endoneline %}`, a line break beside a tag or a variable renders as nothing.
Spaces within a line stay, and so does all white space in variables and included templates.
Write `&#32;` for a space at the start or end of a line or a block, where djLint would remove it.
"""

import re
from typing import cast

from django import template
from django.template.base import Parser, TextNode, Token

register = template.Library()
# NUL stands for a template tag or a variable. An HTML tag is matched whole and put back, so that
# line breaks between its attributes stay.
LINE_BREAK_BESIDE_TAG = re.compile(r"(<[^>]*>)|(?<![^>\0])\n\s*|\n\s*(?=[<\0]|\Z)")


class OneLineNode(template.Node):
    def __init__(self, nodelist: template.NodeList) -> None:
        self.nodelist = nodelist

    def render(self, context: template.Context) -> str:
        return self.nodelist.render(context)


@register.tag
def oneline(parser: Parser, token: Token) -> OneLineNode:
    nodelist = parser.parse(("endoneline",))
    parser.delete_first_token()
    nodes = cast(list[TextNode], nodelist.get_nodes_by_type(TextNode))
    joined = LINE_BREAK_BESIDE_TAG.sub(r"\1", "\0".join(node.s for node in nodes))
    for node, text in zip(nodes, joined.replace("&#32;", " ").split("\0"), strict=False):
        node.s = text
    # The line break that ends a file is dropped too, so that punctuation can follow its `include`.
    rest = cast(list[Token], parser.tokens)
    if len(rest) == 1 and rest[0].contents == "\n":
        parser.delete_first_token()
    return OneLineNode(nodelist)
