"""`python -m frozenrope`, the same as `frozenrope`."""

from frozenrope.repl.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
