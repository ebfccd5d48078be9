"""Searches and their hits."""
