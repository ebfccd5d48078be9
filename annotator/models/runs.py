"""Runs, their settings and assessments."""
