"""What a lead sets for a stage: its options, terms, questionnaire, links and known items."""
