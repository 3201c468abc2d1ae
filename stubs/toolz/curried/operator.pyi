# The standard library's operators, curried. Their results depend on their operands.
from typing import Any

from toolz import curry

def __getattr__(name: str) -> curry[Any]: ...
