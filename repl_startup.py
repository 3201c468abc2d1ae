"""The prompt, from a checkout: `python repl_startup.py` or `ptpython -i repl_startup.py`."""

import sys

import frozenrope.prelude
from frozenrope.repl.cli import main

globals().update(frozenrope.prelude.names())

if __name__ == "__main__":
    sys.exit(main())
