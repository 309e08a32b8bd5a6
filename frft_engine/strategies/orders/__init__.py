"""Strategies that ask pairs, to learn an order."""
