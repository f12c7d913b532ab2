"""Months of simulated homes by the hour, for trends and forecasts."""
