# Types for toolz, which ships none.
from builtins import filter as filter, map as map, sorted as sorted
from functools import partial as partial, reduce as reduce

from . import curried as curried
from .dicttoolz import *
from .functoolz import *
from .functoolz import compose as _compose
from .itertoolz import *
from .recipes import *

comp = _compose
