from dataclasses import asdict, dataclass, field

from manyvoices.errors import InputError
from manyvoices.presentation.base import CommandResult
from manyvoices.records import JSON
from manyvoices.text.strings import counted


@dataclass
class Verification(CommandResult):
    """What `verify` found: how many files it checked, and how many results it recomputed."""

    files: int
    differences: list[str]
    recomputed: int = 0
    # Each result that the published data cannot give, with why.
    withheld: list[tuple[str, str]] = field(default_factory=list)
    # Each result that a later correction of its method changes, with why and both figures.
    corrected: list[tuple[str, str, str]] = field(default_factory=list)
    # The number of variables for which the krippendorff package gives the same alpha.
    confirmed_alphas: int = 0

    def as_json(self) -> JSON:
        return asdict(self)

    def text(self) -> str:
        lines = [f"Not recomputed, as {why}: {name}" for name, why in self.withheld]
        for name, why, figures in self.corrected:
            lines.append(f"The method was corrected ({why}). {name}: {figures}")
        return "\n".join(lines if self.differences else [*lines, self._summary()])

    def raise_for_failure(self) -> None:
        if found := self.differences:
            raise InputError("\n".join([f"{counted(len(found), 'difference')}:", *found]))

    def _summary(self) -> str:
        notes = f" {len(self.withheld):,} rest on withheld data." if self.withheld else ""
        if self.corrected:
            notes += f" Corrected methods change {len(self.corrected):,}."
        if self.confirmed_alphas:
            variables = counted(self.confirmed_alphas, "variable")
            notes += f" The krippendorff package gives the same alpha for {variables}."
        done = f"{counted(self.files, 'file')} and {counted(self.recomputed, 'result')}"
        return f"Verified {done}.{notes}"
