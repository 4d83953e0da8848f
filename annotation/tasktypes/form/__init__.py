"""The parts of a form: what it shows, and the kinds of question. Imports no Django."""
