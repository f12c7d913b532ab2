"""The manage_event_subscription tool."""
