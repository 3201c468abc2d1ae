"""The prelude, for a plain ptpython: `ptpython -i repl_startup.py`."""

import frozenrope.prelude

globals().update(frozenrope.prelude.names())
