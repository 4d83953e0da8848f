"""An example of a method in a package of its own: people guess the missing word of a sentence."""
