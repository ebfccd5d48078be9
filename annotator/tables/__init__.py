"""The one reader of users' tables, for pages and commands alike."""
