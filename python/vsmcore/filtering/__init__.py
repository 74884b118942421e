"""What `vsmcore filter` does: scoring the records of shards, and keeping those that pass rules."""
