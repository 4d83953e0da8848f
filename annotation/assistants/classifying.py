from annotation.models import Run
from projects.feedback import Feedback


def label(run: Run, feedback: Feedback) -> bool:
    """Returns whether every item has been dealt with."""
    raise NotImplementedError
