"""Strategies that ask pairs or lists, to learn an order."""
