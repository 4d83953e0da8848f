"""This app's commands, the options that they share, and the core's kinds of `score`."""
