"""Tables, stats and folds: no files, no baseball and no guessing.

Each sub-package builds on those before it: `rows`, `expressions`, `folds`, `stats` and `verbs`.
"""
