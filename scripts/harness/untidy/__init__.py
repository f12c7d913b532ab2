"""A home as untidy as real ones, in English and in German, and a quiet week in it."""
