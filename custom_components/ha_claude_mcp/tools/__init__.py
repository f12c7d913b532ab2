"""The two tools: schemas, arguments, permissions and wording."""
