"""The two methods of projection, written in our own stats, folds and models."""
