"""What is worked out from a figure for each day: trends, forecasts and relations."""
