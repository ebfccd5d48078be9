"""Augmentation, encoders, estimators, recipes and evaluation. Knows nothing of Django."""
