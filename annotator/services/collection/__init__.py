"""Collecting and screening: from search terms to the included pages."""
