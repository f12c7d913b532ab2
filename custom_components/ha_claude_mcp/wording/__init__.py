"""Words messages, briefings and descriptions of subscriptions, and the prompt of the writer."""
