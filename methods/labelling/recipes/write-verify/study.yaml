study: write-verify
title: Paraphrases, written and verified
description: Some people write, and others check each thing that was written.
stages:
  - key: writing
    type: form
    title: Write paraphrases
    # The sentences are made up.
    items: sentences.csv
    show: [text]
    per_item: 3
    instructions: |
      Say each sentence **in other words**. Keep all of its meaning, and add nothing.
    questions:
      - key: paraphrase
        kind: text
        prompt: Write it in other words.
    # Made-up weights for simulated annotators. Remove this line for your own study.
    simulation: simulated-answers.csv
  - key: check
    type: form
    title: Verify the paraphrases
    # There is an item for each answer in that stage.
    from: writing
    show:
      - {column: text, label: The original}
      - {column: paraphrase, label: The paraphrase}
    per_item: 3
    # Writers are kept out, so verifiers need an invitation or a platform's link.
    not_authors: true
    instructions: |
      Compare each paraphrase with its original. Go by the **meaning**, and not by the style.
    questions:
      - key: same_meaning
        kind: choice
        prompt: Do they mean the same?
        options: [{label: "Yes", key: "yes"}, {label: "No", key: "no"}]
