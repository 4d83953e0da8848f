"""The tags and filters of the method's templates."""
