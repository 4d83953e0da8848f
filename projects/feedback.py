class Feedback:
    """How long work tells its caller what is going on. Commands and jobs also show it."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        """Something the user should know, which does not stop the work."""
        if text not in self.notes:
            self.notes.append(text)

    def progress(self, step: str, done: int, total: int) -> None:
        """`done` of `total` parts of `step` are finished."""

    def give_way(self) -> None:
        """Call it where long work can be taken up again. A job then lets waiting ones go first."""
