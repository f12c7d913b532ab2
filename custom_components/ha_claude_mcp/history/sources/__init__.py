"""Sources yield an entity's values over a window, in batches, and can be put together."""
