"""Watches the home: one feed of observations, and one watch for each subscription."""
