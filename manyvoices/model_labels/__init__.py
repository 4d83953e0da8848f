"""Statistics on models' labels: corrected prevalence, and the alternative annotator test."""
