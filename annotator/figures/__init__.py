"""Charts for pages and downloads, drawn from plain values."""
