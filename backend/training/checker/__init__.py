"""The data and losses of the checker's networks and of the score estimators."""
