"""The items of one group share a split."""

from collections import defaultdict

import pytest

from analysis.exports.splits import GroupMember, Splitter
from annotation.lead_actions import withdraw_items
from tests.support.exports import rows

DATA = ("--data-only", "--splits", "40/30/30")


def splits_by(folder, group_of):
    found = defaultdict(set)
    for item in rows(folder, "items"):
        found[group_of(item)].add(item["split"])
    return found


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_twins_share_a_split_in_both_stages(simulated, export, seed):
    simulated("twins")
    found = splits_by(export(*DATA, "--seed", seed), lambda x: x["fields"]["group"])
    assert [len(x) for x in found.values()] == [1] * 5
    assert set.union(*found.values()) == {"train", "development", "test"}


@pytest.mark.method("preferences", "word_groups")
@pytest.mark.parametrize(
    ("recipe", "column"), [("preference", "input_id"), ("word-groups", "language")]
)
def test_what_shares_an_input_or_a_language_shares_a_split(simulated, export, recipe, column):
    simulated(recipe)
    found = splits_by(export(*DATA), lambda x: x["fields"][column])
    assert len(found) > 1
    assert {len(x) for x in found.values()} == {1}


def test_a_group_is_named_by_the_stages_column_and_keeps_its_withdrawn_items(make_form, export):
    table = "id,text,pair\n" + "".join(f"i{n},Text {n},p{n // 2}\n" for n in range(40))
    stage = make_form(table, group_column="pair")
    for item in stage.items.filter(key__in=[f"i{n}" for n in range(0, 40, 4)]):
        withdraw_items.withdraw(item, "Unclear")
    found = splits_by(export(*DATA), lambda x: x["fields"]["pair"])
    assert sorted(map(tuple, found.values())) == (
        [("development",)] * 6 + [("test",)] * 6 + [("train",)] * 8
    )


def test_a_twin_follows_the_split_that_the_other_came_with(make_form, export):
    make_form("id,text,group,split\na,A,one,test\nb,B,one,\nc,C,two,train\nd,D,two,test\n")
    out = export("--data-only", "--splits", "1/0/0")
    assert [x["split"] for x in rows(out, "items")] == ["test", "test", "train", "test"]
    assert "several splits" in export.output.err
    assert "'two'" in export.output.err


def test_groups_that_share_an_id_share_a_split():
    members = [GroupMember(f"i{n + step}", f"g{n}", None) for n in range(20) for step in (0, 1)]
    splitter = Splitter([f"i{n}" for n in range(60)], [1, 1, 1], 0, members=members)
    assert len({splitter.of_item(x.key, {}, False) for x in members}) == 1
