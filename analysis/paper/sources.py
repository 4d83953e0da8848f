"""What the files of the paper are made from. Imports no Django."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.report.pipeline import Analysis
from analysis.report.rows import ResultRow
from annotation.export_format.reader import ExportReader
from manyvoices.records import JSON, StudyStage


@dataclass(frozen=True)
class PaperSources:
    # The tables and the records as they are published, and so without anything withheld.
    release: ExportReader
    parts: Sequence[StudyStage]
    # Of all the data. Nothing about a single item or person may be published from it.
    analysis: Analysis
    # The results with the judgements that leads excluded, if there are any.
    with_excluded: list[ResultRow] | None
    # Both again, from the published data alone, if answers are withheld or masked.
    released: JSON | None = None

    @property
    def study(self) -> JSON:
        return self.release.study

    def origin(self, stage: str = "") -> str:
        """What a table or figure must say of its data, if any are not people's."""
        stages = [x for x in self.study["stages"] if stage in ("", x["key"])]
        rows = (x for own in stages for x in self.release.rows("judgements", own["key"]))
        modelled = any(x["annotator_kind"] == "model" for x in rows)
        said = ["Simulated annotators, not people."] * self.study["simulated"]
        return " ".join(said + ["Includes model-labelled data."] * modelled)
