"""What models' labels are worth beside people's."""
