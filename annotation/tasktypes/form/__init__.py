"""The `form` task type: what it shows, its kinds of question, and its prompt."""
