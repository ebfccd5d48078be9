"""The command line: `miyar` and `manage.py`."""
