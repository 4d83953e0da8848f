import pytest

from analysis.paper.measures import rounded


@pytest.mark.parametrize(
    ("measure", "value", "text"),
    [
        ("share", 0.4716, "47.2%"),
        ("share", 1 / 16, "6.3%"),
        ("group_accuracy_baseline", 0.25, "25.0%"),
        ("alpha", 0.125, "0.13"),
        ("alpha", -0.104, "−0.10"),
        ("alpha", -0.001, "0.00"),
        ("mean", 1.005, "1.01"),
        ("mean", 12345.6, "12,346"),
        ("mean", 1e20, "100,000,000,000,000,000,000"),
        ("kl", 0.12345, "0.123"),
        ("kl_own_items", 0.12345, "0.123"),
        ("closest_f0.5_difference", 0.0625, "0.063"),
        ("rating", 1043.5, "1044"),
        ("seconds_blind", 4.25, "4.3"),
        ("p_groups_lean", 0.0004, "<0.001"),
        ("pyramid_modified_p", 0.0312, "0.031"),
        ("williams_p_holm", 0.0312, "0.031"),
        ("a_new_measure", 0.666, "0.67"),
    ],
)
def test_a_figure_is_written_by_its_measure(measure, value, text):
    assert rounded(measure, value) == text
