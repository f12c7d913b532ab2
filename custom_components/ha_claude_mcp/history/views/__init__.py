"""The views of `get_history`, and the runner that makes a page of a table."""
