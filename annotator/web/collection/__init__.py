"""The screens of collecting and screening."""
