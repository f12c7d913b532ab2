"""From a match to a message that arrives."""
