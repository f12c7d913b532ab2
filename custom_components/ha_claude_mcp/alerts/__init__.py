"""What becomes of a match: its alert, the limits on messages, and the facts that they carry."""
