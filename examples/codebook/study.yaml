study: codebook
title: What do people say about the new street?
description: Experts code a sample with a codebook, a model suggests codes and labels the rest, and its errors are measured.
stages:
  - key: coding
    type: codebook
    items: comments.csv
    codes: [buses, parking]
