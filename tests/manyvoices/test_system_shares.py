import numpy as np
import pytest

from manyvoices.inference.system_means import RatingDesign
from manyvoices.inference.system_shares import ONE_PERSON, compare_shares
from manyvoices.results import Resampling
from manyvoices.stats.categorical import Categorical


@pytest.mark.parametrize(("people", "reason"), [(3, ONE_PERSON), (4, None)])
def test_a_condition_with_one_person_in_it_is_not_tested(people, reason):
    item, who = np.divmod(np.arange(20 * people, dtype=np.int32), people)
    chosen = np.random.default_rng(0).random(len(who)) < 0.5
    design = RatingDesign(Categorical("ab", who % 2), item, who)
    [gap] = compare_shares({"yes": chosen}, design, {}, Resampling()).gaps["yes"]
    assert (gap.p.reason, gap.p.value is None) == (reason, bool(reason))
