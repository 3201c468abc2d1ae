"""Arrays only: the summary, the solver and the estimators."""
