"""Models as annotators: on a server that the operator set up, or the built-in classifier."""
