from manyvoices.stats.power import Pilot


def test_with_no_annotators_it_gives_the_sizes_of_t_tests():
    # For an effect of half a standard deviation, R's power.t.test gives 33.4 pairs.
    paired = Pilot({"input": 9, "residual": 0.5}, 2, 1, True, True)
    assert paired.inputs_needed(0.5, 3, 0.8) == 34


def test_people_who_differ_in_taste_set_a_limit_that_no_number_of_inputs_lifts():
    pilot = Pilot({"annotator:system": 0.1, "residual": 1}, 2, 3, True, True)
    few, some, many = (pilot.inputs_needed(0.3, people, 0.8) for people in (5, 30, 300))
    assert few is None
    assert some > many


def test_a_condition_between_people_needs_more_of_them():
    within, between = (
        Pilot({"annotator": 0.3, "residual": 1}, 2, 3, True, x) for x in (True, False)
    )
    assert within.inputs_needed(0.3, 20, 0.8)
    assert between.inputs_needed(0.3, 20, 0.8) is None
