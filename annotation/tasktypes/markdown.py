import nh3
from markdown_it import MarkdownIt

_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def to_html(markdown: str) -> str:
    """Renders safe HTML. Tags in the text are shown as typed, and links open in a new tab."""
    new_tab = {"a": {"target": "_blank"}}
    return nh3.clean(_parser.render(markdown), set_tag_attribute_values=new_tab)
