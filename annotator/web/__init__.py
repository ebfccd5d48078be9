"""The pages: each view checks access, validates a form and calls a service."""
