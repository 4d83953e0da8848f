"""Rewords an import's messages for a page, which has controls where a command has flags."""

import re

_FLAG = r"(?<!\S)--([a-z][a-z-]*)"
# A user's own text is in quotation marks, and may hold anything.
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)""")


def without_flags(message: str) -> str:
    """Drops the remedies that name a flag. A first sentence states the cause, so it is kept."""
    texts = iter(_QUOTED.findall(message))
    lines = []
    for line in _QUOTED.sub("\0", message.replace("\0", "")).splitlines():
        kept = []
        for number, sentence in enumerate(re.split(r"(?<=[.?]) (?=[A-Z])", line)):
            own = [next(texts) for _ in range(sentence.count("\0"))]
            sentence = re.sub(rf"(, or|; see) [^,;]*{_FLAG}.*", ".", sentence)
            if number == 0 or not re.search(_FLAG, sentence):
                parts = re.sub(_FLAG, r"the \1", sentence).split("\0")
                kept.append(
                    "".join(x + y for x, y in zip(parts[:-1], own, strict=False)) + parts[-1]
                )
        lines.append(" ".join(kept))
    return "\n".join(lines)
