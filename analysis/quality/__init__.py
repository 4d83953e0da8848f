"""How carefully each annotator works, and which items are contested."""
