"""Rankings from votes on pairs of outputs, and the choice of which pairs to ask about."""
