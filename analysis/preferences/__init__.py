"""Rankings from votes on pairs, and what bears on them."""
