"""Strategies that ask triplets, to learn a map."""
