"""Reads the figures that subscriptions measure."""
