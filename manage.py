#!/usr/bin/env python
"""The same entrance as the `miyar` command."""

from annotator.management.entrance import main

if __name__ == "__main__":
    main()
