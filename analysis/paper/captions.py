"""The captions and the file names of tables or figures. Imports no Django."""

import re
from dataclasses import dataclass
from itertools import count

from analysis.paper.sources import PaperSources


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


@dataclass(frozen=True)
class Caption:
    title: str
    remarks: str

    def __str__(self) -> str:
        return f"{self.title}. {self.remarks}".strip()


class Captions:
    def __init__(self, material: PaperSources) -> None:
        self._release, self._taken = material.release, set[str]()
        self._origins = {x: material.origin(x) for x in material.release.stages}
        self._simulated = "Simulated annotators, not people." * material.study["simulated"]

    def name(self, stage: str, kind: str, question: str = "") -> str:
        """No two are the same. A question that is not named by a plain key gets a number."""
        keys = (x for x in (stage, kind, question) if re.fullmatch(r"[\w-]{1,64}", x, re.ASCII))
        stem = "-".join(keys).lower()
        names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
        self._taken.add(name := next(x for x in names if x not in self._taken))
        return name

    def origin(self, stage: str, modelled: bool) -> str:
        """A stage's model-labelled data are named only where the figures can be `modelled`."""
        return self._origins[stage] if modelled else self._simulated

    def caption(self, stage: str, question: str, origin: str, title: str, *remarks: str) -> Caption:
        """It says which stage or question it is of, where there are several."""
        stages, about = self._release.stages, []
        variables = self._release.kinds(stage)[-1].variables()
        if len(stages) > 1:
            about.append(f"“{shortened(stages[stage]['title'], 100)}”")
        if question and list(variables) != [question]:
            about.append(question)
        if question in variables and stages[stage]["type"] == "form":
            remarks = (f"Asked: “{shortened(variables[question].prompt, 160)}”", *remarks)
        title += f" ({', '.join(about)})" if about else ""
        return Caption(title, " ".join([*remarks, origin]).strip())
