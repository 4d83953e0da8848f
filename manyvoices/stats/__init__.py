"""Statistics on arrays of judgements: agreement, aggregation and sampling error."""
