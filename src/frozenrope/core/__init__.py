"""What every layer shares: errors, frozen values, printing and composition."""

from frozenrope.core.display import (
    Block,
    Grid,
    Style,
    as_html,
    as_markdown,
    as_text,
    encodable,
    inert,
    printable,
    show,
    terminal_width,
)
from frozenrope.core.errors import (
    FileError,
    FitError,
    FrozenropeError,
    NotApplicable,
    counted,
    listed,
    nearest,
)
from frozenrope.core.functional import compose, fst, last, pipe, snd, uncurry
from frozenrope.core.progress import with_progress
from frozenrope.core.saving import PathLike, save, suffix_of
from frozenrope.core.steps import pending
from frozenrope.core.value import FrozenMapping, Value

__all__ = [
    "Block",
    "FileError",
    "FitError",
    "FrozenMapping",
    "FrozenropeError",
    "Grid",
    "NotApplicable",
    "PathLike",
    "Style",
    "Value",
    "as_html",
    "as_markdown",
    "as_text",
    "compose",
    "counted",
    "encodable",
    "fst",
    "inert",
    "last",
    "listed",
    "nearest",
    "pending",
    "pipe",
    "printable",
    "save",
    "show",
    "snd",
    "suffix_of",
    "terminal_width",
    "uncurry",
    "with_progress",
]
