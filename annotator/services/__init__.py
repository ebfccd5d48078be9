"""Every write, as verbs. Pages and commands all call these."""
