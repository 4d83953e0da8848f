study: closest-gold
title: How good are these grammar correctors?
description: People correct each grammar corrector's output as little as they can, and it is scored against that.
stages:
  # The sentences, their references and the systems are all made up.
  # If your sentences have references already, nobody needs to work in this first stage.
  - key: sources
    type: correction
    items: sentences.csv
    outputs: made-up-systems.csv
    # Right sentences for simulated annotators. Remove this line for your own study.
    simulation: simulated-corrections.csv
  - {key: outputs, type: closest, from: sources, per_item: 2}
  # Optional. With not_authors, reviewers need an invitation or a platform's link.
  - {key: review, type: review, from: outputs, not_authors: true}
