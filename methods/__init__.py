"""One Django app for each method. `method.py` in each says what it brings."""
