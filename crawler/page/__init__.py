"""Turning one page's bytes into a snapshot."""
