"""The annotator's page, and the pages on which a lead builds and runs a study."""
