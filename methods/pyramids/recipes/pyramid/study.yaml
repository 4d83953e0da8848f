study: pyramid
title: What do these summaries cover?
description: Experts find the content units in reference summaries. Systems' summaries are scored by them.
stages:
  # The news, the references and the systems are all made up.
  - key: pyramids
    type: pyramid
    items: references.csv
    outputs: made-up-systems.csv
    per_item: 2
    # What simulated annotators find. Remove this line for your own study.
    simulation: simulated-units.csv
  # Keep either of these two, or both: experts mark each summary, or a crowd checks each unit.
  - {key: marks, type: marking, from: pyramids, per_item: 2}
  - {key: lite, type: presence, from: pyramids, per_item: 3}
