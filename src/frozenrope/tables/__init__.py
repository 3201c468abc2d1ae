"""Tables, stats and folds: no files, no baseball and no guessing."""
