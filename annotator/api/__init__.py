"""The REST API. Like a page, an operation fetches through `access` and calls one service."""
