"""The people of a stage: how they arrive, are checked, are excluded, and leave."""
