"""What recipes learn with. A learner sees only the pages that the evaluator hands it."""
