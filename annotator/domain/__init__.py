"""Rubrics, scoring, agreement, allocation and consensus, in plain Python."""
