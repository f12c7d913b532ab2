"""Which entities a caller means, may see, and may be told about."""
