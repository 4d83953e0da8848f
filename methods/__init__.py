"""One Django app for each method, which `manyvoices/scoring/<name>/method.py` declares."""
