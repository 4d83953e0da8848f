study: commonsense
title: Everyday questions with many answers
description: 100 people answer each question, others group the answers, and a model's answers are scored against the groups.
stages:
  - key: answers
    type: collect
    items: questions.csv
    per_item: 100
    per_annotator: 20
    instructions: |
      Each task describes an everyday scene and leaves something unsaid.

      Type what **you** think is most likely. A word or a short phrase is enough.

      There is no single right answer, so please give your own, and do not look it up.
    # The two files below were made up for these questions. Remove both lines for your own study.
    outputs: made-up-systems.csv
    simulation: simulated-answers.csv

  - key: groups
    type: cluster
    from: answers
    per_item: 2

  - key: matches
    type: match
    from: groups
    per_item: 1
