"""Search results, fetching and extraction. Knows nothing of Django."""
