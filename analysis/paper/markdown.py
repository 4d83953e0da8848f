"""Escapes users' text, so that a Markdown reader shows it as it was typed."""

import re

_MARKUP = re.compile(
    r"""[\\`*\[\]|~$#@{}] | &(?=\S) | (?<![^\W_])_ | _(?![^\W_])
    | :(?=//) | (?<=www)\.  # Bare addresses, which some readers turn into links.
    | ^[-+=:]""",
    re.VERBOSE | re.IGNORECASE,
)


def escape(text: str) -> str:
    """Returns one line that is safe at the start of a line, in a heading and in a table's cell."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    line = re.sub(r"^(\d+)([.)](?: |$))", r"\1\\\2", line)
    return line.replace("<", "&lt;").replace(">", "&gt;")


def fenced(text: str) -> str:
    """A verbatim block, which must start at the start of a line."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
