study: creativity
title: How creative are these adverts?
description: 25 people rate each advert for creativity, originality and atypicality.
stages:
  - key: ratings
    type: form
    title: Rate the adverts
    # The products are made up. The pictures are model-drawn, and `design` is model-labelled.
    items: adverts.csv
    show: [image]
    per_item: 25
    per_annotator: 20
    instructions: |
      You will see adverts one at a time, and rate each in three ways.

      Judge the **idea**, not whether you would buy the product. People differ on this, and we want your own view.
    questions:
      - key: creativity
        kind: scale
        prompt: How creative is this advert?
        definition: Your impression of it as a whole.
        labels: [Not creative, Somewhat, Very creative]
      - key: originality
        kind: scale
        prompt: How original is it?
        definition: An original advert departs from what others for this kind of product do.
        labels: [Ordinary, Somewhat, Very original]
      - key: atypicality
        kind: scale
        prompt: How atypical is what it shows?
        definition: Things are atypical when they are out of place, combined or changed in ways that real life does not allow.
        labels: [Typical, Somewhat, Very atypical]
    # Made-up systems, and weights for simulated annotators. Remove both lines for your own study.
    outputs: made-up-systems.csv
    simulation: simulated-ratings.csv
