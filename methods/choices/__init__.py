"""Multiple choice: grouped accuracy, and whether a set can be answered without its questions."""
