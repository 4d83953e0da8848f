"""Word grouping: games in which words are sorted into groups, and each group is named."""
