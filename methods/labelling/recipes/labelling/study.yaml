study: labelling
title: What do these reviews say?
description: Your own questions about texts, pictures or sounds. It starts with one of every kind.
stages:
  - key: labels
    type: form
    title: Label the reviews
    # The reviews are made up.
    items: reviews.csv
    show: [text]
    per_item: 10
    instructions: |
      Read each review, then answer the questions about it. Go by what the writer **means**, even where they say the opposite.
    questions:
      - key: tone
        kind: scale
        prompt: How does the writer feel?
        labels: [Very unhappy, Unhappy, Mixed, Happy, Very happy]
      - key: evidence
        kind: spans
        prompt: Mark the words that tell you so.
        options: [praise, complaint]
      - key: topics
        kind: choices
        prompt: What is the review about?
        shuffle: true
        options: [quality, price, delivery, service, {label: something else, key: other, fixed: true}]
      - key: other_topic
        kind: text
        prompt: What else is it about?
        when: {question: topics, is: other}
      - key: sarcasm
        kind: choice
        prompt: Is any of it sarcastic?
        options:
          - {label: "No", key: literal}
          - {label: "Yes", key: sarcastic, definition: It says the opposite of what it means.}
      - key: remedy
        kind: rank
        prompt: What should the shop do, most urgent first?
        when: {question: tone, is: [1, 2]}
        options: [apologise, refund, replace]
      - key: return_chance
        kind: number
        prompt: How likely is the writer to buy there again, in percent?
        min: 0
        max: 100
        optional: true
    # Made-up weights for simulated annotators. Remove this line for your own study.
    simulation: simulated-labels.csv
