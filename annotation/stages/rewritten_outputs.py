"""Stores a system's outputs after their keys or labels have followed a change of the stage."""

from annotation.models import System
from manyvoices.text.strings import digest


def save_rewritten_outputs(system: System) -> None:
    """Outputs that came from the study file still count as that file's."""
    from_file = system.digest == system.loaded_digest
    system.digest = digest(system.outputs)
    system.loaded_digest = system.digest if from_file else system.loaded_digest
    system.save(update_fields=["outputs", "digest", "loaded_digest"])
