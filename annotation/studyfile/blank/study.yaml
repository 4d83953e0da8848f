study: blank
title: A study of my own
description: Start from nothing, and add and connect the stages yourself.
# This is the least that a study needs. Change the stage, and list further ones after it.
stages:
  - key: ratings
    type: form
    # The sentences are made up.
    items: items.csv
    show: [text]
    per_item: 3
    questions:
      - {key: rating, kind: scale, prompt: How good is it?, min: 1, max: 5}
    # Made-up weights for simulated annotators. Remove this line for your own study.
    simulation: simulated-ratings.csv
