"""Markdown in items and outputs is formatted, and nothing that they say is lost."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.tasktypes.form.displays import Display


def rendered(text):
    return Display.model_validate({"column": "text", "as": "markdown"}).shown(text)["html"]


def read(text):
    """What a person sees, with a line for each break."""
    shown = re.sub(r"<[^>]*>", "", rendered(text).replace("<br>\n", "<br>").replace("<br>", "\n"))
    return html.unescape(shown).replace("\xa0", " ").strip()


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24",
        "(a+b)*(c+d)*e, 2**3 + 4**2 and x*-y*z",
        "长*宽*高",
        "a_b_c, __init__ and x_{i} + y_{j}",
        "f(*args, **kwargs) on *.py and main.*",
        r"So \(n \in \{24\}\), \[ *a* \] and $a *b* c$ or $$x _y_ z$$ and $x^*$ or $y^*$",
        r"\\server\share\*.txt, \d+\.\d+ and \*this\*",
        "A line that ends in \\\nand the next",
        "$$\na\n- b\n\n* c \\\\\n$$",
        "\\begin{align*}\n1. x\n\\end{align*}",
        "<think>Hm</think> <xs:element> List<T> <a@b.org> <!-- aside --> <script>x</script>",
        "&amp; &copy; &#65;",
        "handlers[0](event) and [x](javascript:alert(1))",
        "[1]: https://example.org/source",
        "def f():\n    return 1",
        "12\n+ 30\n===\n42.",
        ">>> 1 + 1",
        "1) a\n2) b",
        "2024. A year",
        "> 5",
        "#",
        "-",
        "| a |\n|---|\n| 1 | lost |",
        "```the answer is\n5\n```",
        "- " * 30 + "deep",
    ],
)
def test_what_only_looks_like_markdown_stays_as_typed(text):
    assert read(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One\nTwo\nThree", "<p>One<br>Two<br>Three</p>"),
        (
            "**A:** *b*, _c_ (`d*e`)",
            "<strong>A:</strong> <em>b</em>, <em>c</em> (<code>d*e</code>)",
        ),
        ("***all***", "<em><strong>all</strong></em>"),
        ("**2*3*4**", "<strong>2*3*4</strong>"),
        (r"**\(x\)**", r"<strong>\(x\)</strong>"),
        ("From $5 to **$6**", "From $5 to <strong>$6</strong>"),
        ("这是**重点**内容", "这是<strong>重点</strong>内容"),
        ("## Steps\n- a\n  * b", "<h2>Steps</h2><ul><li>a<ul><li>b</li></ul></li></ul>"),
        ("3. a\n3. b\n1. c", '<li value="3">a</li><li value="3">b</li><li value="1">c</li>'),
        ("> Said\n>\n> twice", "<blockquote><p>Said</p><p>twice</p></blockquote>"),
        ("| a |\n|---|\n| 1 |", "<td>1</td>"),
        ("```python\nx = 1\n```", "<pre><code>x = 1</code></pre>"),
        ("[Café](https://example.org/é)", '<a href="https://example.org/é"'),
    ],
)
def test_markdown_is_formatted(text, expected):
    assert expected in rendered(text).replace("\n", "")


@given(st.lists(st.sampled_from([*"ab\\*_`$|<>[]()#-&\n ", "\n\n", "```", "|-|", "$$"])))
def test_no_backslash_is_lost_and_no_tag_gets_through(pieces):
    text = "".join(pieces)
    assert "```" in text or read(text).count("\\") == text.count("\\")
    assert not re.search(r"<[ab][ >]", rendered(text))
