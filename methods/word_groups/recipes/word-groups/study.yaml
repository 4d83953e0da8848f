study: word-groups
title: Which words go together?
description: People or models sort words into groups and name them, in games drawn from a table in any script.
stages:
  # The groups are made up. Nobody works in this first stage.
  - key: words
    type: words
    items: groups.csv

  - key: games
    type: grouping
    from: words
    per_item: 3
    # 3x4 is three groups of four words. Both numbers go from 2 to 4.
    sizes: [2x3, 3x4]
    # For each language and size.
    games: 2
    # Any player may get any game. For players of one language, give each language a stage:
    # languages: [ar]
