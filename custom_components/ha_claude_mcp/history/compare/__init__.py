"""Sets an entity's window against an earlier one, or against what is typical."""
