"""Statistical models that turn answers into a map (`maps`) or an order (`orders`).

The modules here are what both can use: the likelihood of an answer, people, and features.
"""
