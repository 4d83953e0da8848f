study: twins
title: Which one is meant?
description: People fill a gap in sentences that count only as a pair. A second round shows if they give themselves away.
stages:
  # The sentences are model-written. Twins share a `group`, and `gold` has the right option.
  - key: twins
    type: form
    title: Fill the gap
    items: twins.csv
    show: [start, ending, {column: option1, label: A}, {column: option2, label: B}]
    per_item: 3
    min_group_size: 2
    instructions: Read the sentence, then choose the word that **fits the gap** better.
    questions:
      - key: answer
        kind: choice
        prompt: Which fits the gap?
        options: [{key: "1", label: A}, {key: "2", label: B}]
    # Made-up systems, and what simulated annotators say. Remove both lines for your own study.
    outputs: made-up-systems.csv
    simulation: simulated-answers.csv

  # The same items without their first half. Whoever saw that in the stage above is kept out.
  - key: answer-only
    type: form
    title: Answer without the question
    items: twins.csv
    hide: [start]
    show: [ending, {column: option1, label: A}, {column: option2, label: B}]
    per_item: 5
    min_group_size: 2
    instructions: |
      The start of each sentence is hidden **on purpose**. Choose the word that is more likely to fit the gap. If nothing helps, guess.
    questions:
      - key: answer
        kind: choice
        prompt: Which fits the gap?
        options: [{key: "1", label: A}, {key: "2", label: B}]
    simulation: simulated-guesses.csv
