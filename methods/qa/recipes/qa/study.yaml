study: qa
title: Which questions do these summaries answer?
description: Questions about a reference are answered from each system's summary, by people or a model.
stages:
  # The news, the references and the systems are all made up.
  - key: choose
    type: qa_choose
    items: references.csv
    outputs: made-up-systems.csv
    # What simulated annotators ask and answer. Remove this line for your own study.
    simulation: simulated-questions.csv
  - {key: write, type: qa_write, from: choose}
  # not_authors keeps out whoever has seen a reference. People need an invitation or a platform's link.
  - {key: answer, type: qa_answer, from: write, not_authors: true}
  # Optional. Without it, there are exact match and F1 alone.
  - {key: verify, type: qa_verify, from: answer, per_item: 3}
