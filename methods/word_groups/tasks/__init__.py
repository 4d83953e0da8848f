"""The method's task types, one to a module, and what they share."""
