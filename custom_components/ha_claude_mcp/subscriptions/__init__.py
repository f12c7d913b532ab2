"""What people asked to be told about, and how events are matched to it."""
