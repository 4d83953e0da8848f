# For editors and type checkers. When a program runs, methods' declarations give these names.
from collections.abc import Callable

from manyvoices.presentation.results import Results
from manyvoices.scoring.preferences.score_preferences import preferences as preferences

# The scores of other packages' methods.
def __getattr__(name: str) -> Callable[..., Results]: ...
