"""The best k, lists, ties, features and judges in a sort: python richer_sorts.py [PART ...]"""
