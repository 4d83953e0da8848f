study: preference
title: Which summary is better?
description: People compare systems' outputs in blind pairs, which gives a leaderboard with intervals.
stages:
  # The notices, the chats and the systems are all made up. Nobody works in this first stage.
  - key: outputs
    type: outputs
    items: outputs.csv
    # Each system's odds with simulated annotators. Remove this line for your own study.
    simulation: simulated-strengths.csv

  - key: pairs
    type: pairwise
    from: outputs
    per_item: 2
    # With two or more, the results show how consistent people are.
    samples_per_pair: 2
    criteria:
      - key: overall
        prompt: Which is the better summary?
      - key: faithful
        prompt: Which is more faithful?
        definition: A faithful summary says nothing that the text does not.
    # Ask in rounds, where the ranking is least certain:
    # pairs: adaptive
    # Ask only about the inputs on which the systems differ most:
    # most_separable: 5
    # Also enter a system's most typical sample, as a baseline:
    # mbr: [made-up careful]
