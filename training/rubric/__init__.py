"""The recipe that learns every item of a rubric, cites its evidence and knows when to ask."""
