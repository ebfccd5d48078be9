"""Search results: from saved pages, and from providers."""
