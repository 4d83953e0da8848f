study: preference
title: Which summary is better?
description: People compare systems' outputs in blind pairs, which gives a leaderboard with intervals.
stages:
  - {key: outputs, type: outputs, items: outputs.csv}
  - {key: pairs, type: pairwise, samples_per_pair: 2}
