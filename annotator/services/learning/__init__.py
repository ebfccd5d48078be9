"""Training models on a study's datasets, judging them, and assessing pages with them."""
