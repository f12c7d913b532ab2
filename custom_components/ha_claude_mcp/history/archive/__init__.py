"""Keeps changes in a file of our own, for years after the recorder has purged them."""
