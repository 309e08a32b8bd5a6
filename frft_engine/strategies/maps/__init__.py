"""Strategies that learn a map."""
