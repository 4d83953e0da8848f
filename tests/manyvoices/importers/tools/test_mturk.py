import pytest


@pytest.mark.parametrize("worker", [None, "", "REDACTED"])
def test_results_without_workers_are_anonymous(read, worker):
    rows = [["HITId", "AssignmentId", "Input.a", "Input.b", "Answer.better", "WorkerId"]]
    rows += [["H1", "A1", "x", "y", "a", worker], ["H1", "A2", "x", "y", "b", worker]]
    batch = read([row[: 5 if worker is None else 6] for row in rows])
    assert batch.said == [("H1", "", {"better": "a"}), ("H1", "", {"better": "b"})]
    assert [x.source_id for x in batch.judgements] == ["A1", "A2"]
    assert "names no workers" in batch.notes


def test_without_hits_the_inputs_are_the_item(read):
    batch = read("Input.text,Answer.tone\nHi,glad\nBye,sad\nHi,sad\n")
    first, second, third = (x.item for x in batch.judgements)
    assert first == third != second


def test_a_rejected_assignment_is_retracted_and_makes_no_question(read):
    batch = read(
        "HITId,AssignmentId,WorkerId,AssignmentStatus,RejectionTime,Answer.tone,Answer.spam\n"
        "H1,A1,W1,Submitted,,glad,\nH1,A2,W2,Rejected,2024-01-31 10:00:00 UTC,sad,buy\n"
    )
    assert list(batch.questions) == ["tone"]
    assert [x.awaits_review for x in batch.judgements] == [True]
    [rejected] = (x.judgement for x in batch.retracted)
    assert (rejected.source_id, rejected.annotator, rejected.updated.day) == ("A2", "W2", 31)


@pytest.mark.parametrize(("column", "items"), [("text", 2), ("condition", 4)])
def test_hits_are_joined_only_if_their_inputs_identify_an_item(read, column, items):
    rows = [[f"H{n}", f"W{n}", "ab"[n % 2], "glad"] for n in range(4)]
    assert (
        len(read([["HITId", "WorkerId", f"Input.{column}", "Answer.tone"], *rows]).items) == items
    )
