"""Which differences from an earlier release's export `verify` puts down to a corrected method."""

from types import SimpleNamespace

import pytest

from analysis.exports.errata import LANGUAGE, ExportErrata

NO_STAGES = SimpleNamespace(stored_parts=list, parts=list)
EMBEDDED = {
    "measure": "topic_achieved",
    "signature": "topic_achieved|model:Xenova/all-MiniLM-L6-v2|",
    "stage": "games",
    "value": 0.9,
    "n": 10,
}


@pytest.mark.parametrize(
    ("made_by", "model_loaded", "now", "why"),
    [
        ("0.1.0", True, None, LANGUAGE),
        ("0.1.0", True, EMBEDDED | {"value": 0.5, "n": 6}, LANGUAGE),
        ("0.1.0", True, EMBEDDED | {"value": 0.5}, ""),
        ("0.1.0", False, None, ""),
        ("0.2.0", True, None, ""),
    ],
)
def test_only_a_figure_that_lost_its_texts_is_put_down_to_their_language(
    made_by, model_loaded, now, why
):
    assert ExportErrata(made_by, NO_STAGES, model_loaded).why(EMBEDDED, now) == why


@pytest.mark.parametrize(
    ("made_by", "signature", "is_newer"),
    [
        ("0.1.0", "mean|by:system|", True),
        ("0.1.0", "mean|over:items|", False),
        ("0.2.0", "mean|by:system|", False),
    ],
)
def test_only_the_first_releases_exports_may_lack_results_by_system(made_by, signature, is_newer):
    result = {"measure": "mean", "signature": signature}
    assert ExportErrata(made_by, NO_STAGES, True).is_newer(result) == is_newer
