"""Pay: rates, bonuses, and the study on Prolific."""
