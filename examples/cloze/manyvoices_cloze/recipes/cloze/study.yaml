study: cloze
title: Which word is missing?
stages:
  - { key: gaps, type: cloze, items: sentences.csv, per_item: 5 }
