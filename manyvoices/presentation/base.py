from collections.abc import Sequence


class CommandResult:
    """What a command's function returns. If it has `as_json()`, the command takes `--json`."""

    # The warnings that the work gave.
    notes: Sequence[str] = ()
    # What the command says on standard error of a file that it has written.
    receipt = ""

    def text(self) -> str:
        """What the command prints on standard output."""
        return ""

    def raise_for_failure(self) -> None:
        """Raises an `InputError` if the command is to fail once it has printed its result."""
