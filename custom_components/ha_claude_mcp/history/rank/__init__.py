"""Ranks entities by a key of their summaries, and the rows of a table by a column."""
