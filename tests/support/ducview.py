"""Small files in DUCView's format, written without the product's writer."""

from xml.sax.saxutils import escape, quoteattr

TEXT = "---\nT.A\n---\n🙂 Rain fell. Roads shut.\n---\nT.B\n---\nIt rained hard.\n"
PATTERN = r"-+\nT\.\p{Upper}\n-+\n"
# By uid: the label, and each contributor's quotes.
UNITS = {"7": ("Rain", [["fell", "Rain"], ["rained"]]), "3": ("Roads", [["Roads shut"]])}


def scus(tag, text, units):
    def part(quote):
        start, size = (len(x.encode("utf-16-le")) // 2 for x in (text[: text.index(quote)], quote))
        return f'<part label={quoteattr(quote)} start="{start}" end="{start + size}"/>'

    lines = "".join(f"<line>{escape(x)}</line>" for x in text.splitlines())
    return f"<text>{lines}</text>" + "".join(
        f'<{tag} uid="{uid}" label="{label}">'
        + "".join(f'<contributor label="">{"".join(map(part, x))}</contributor>' for x in own)
        + f"</{tag}>"
        for uid, (label, own) in units.items()
    )


def pyr(text=TEXT, units=UNITS, pattern=PATTERN):
    start = f"<startDocumentRegEx>{escape(pattern)}</startDocumentRegEx>" if pattern else ""
    return f"<pyramid>{start}{scus('scu', text, units)}</pyramid>"


def pan(summary="Wet day. Cats slept.", marks=None, **pyramid):
    """By default it scores 2/3 the original way, and 1 the modified."""
    marks = {"7": ["Wet day"], "0": ["Cats slept"]} if marks is None else marks
    own = scus("peerscu", summary, {x: ("", [[y] for y in marks[x]]) for x in marks})
    return f"<peerAnnotation>{pyr(**pyramid)}<annotation>{own}</annotation></peerAnnotation>"
