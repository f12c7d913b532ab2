"""Answers about the past, read from the recorder."""
