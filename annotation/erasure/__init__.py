"""Erases a person, or deletes a study, from the database and from every copy beside it."""
