"""Commonsense answers: collect many free answers, cluster them, and score systems on them."""
