"""The lead's pages of results, agreement, quality, metrics and exports."""
