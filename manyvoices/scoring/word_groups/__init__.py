"""Word grouping: groups of words, and the games made of them."""
