study: explanations
title: Who explains the unlikely better?
description: One crowd explains unlikely outcomes, and another compares their explanations with a model's.
stages:
  # The situations, the model and its explanations are all made up.
  - key: explanations
    type: collect
    title: Explain the outcome
    items: situations.csv
    per_item: 3
    max_length: 300
    instructions: |
      Each task gives a situation, and an outcome that seems unlikely.

      In a sentence or two, say what could have happened so that the outcome **makes sense**. Do not contradict the situation.
    # A made-up model, and what simulated annotators write. Remove both lines for your own study.
    outputs: made-up-systems.csv
    simulation: simulated-explanations.csv

  # This type keeps the first crowd out by itself, so nobody judges their own explanation.
  # To be told apart from that crowd, judges need an invitation or a platform's link.
  - key: pairs
    type: pairwise
    title: Compare the explanations
    from: explanations
    per_item: 3
    samples_per_pair: 3
    instructions: |
      Read the situation, its unlikely outcome and both explanations.

      Choose the one after which the outcome **makes more sense**. Do not go by length or side.
    criteria:
      - key: overall
        prompt: Which explains the outcome better?
