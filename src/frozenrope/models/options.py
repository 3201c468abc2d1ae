"""The keywords of `fit` and its kin, in the combinations that decide the kind of model.

Each takes one type, of a term that suits the data: on a user's table that includes a name.
"""

from typing import Generic, Literal, Required, TypeAlias, TypedDict, TypeVar

from frozenrope.models.formula import Errors
from frozenrope.numeric.inputs import Sample
from frozenrope.reading.frames import Frame
from frozenrope.tables.records import Row
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Quantity, Several, Term
from frozenrope.tables.table import Table

T = TypeVar("T")
R = TypeVar("R")

Terms: TypeAlias = Term[R] | Several[Term[R]]
"""A term, or a list of them."""

Untyped: TypeAlias = Table[Row] | Scan | Frame
"""Rows whose columns go by name."""
Named: TypeAlias = Term[Row] | str
"""A term of such rows, or the name of a column."""
Names: TypeAlias = Named | Several[Named]
"""One of those, or a list of them."""
NamedNumber: TypeAlias = Quantity[Row] | str
"""A number for each such row, or the name of a column."""


class Common(TypedDict, Generic[T], total=False):
    intercept: bool
    weights: T | Sample | None
    errors: Errors | None
    clusters: T | None


class OfLine(Common[T], total=False):
    family: Literal["normal"]


class OfChance(Common[T], total=False):
    family: Literal["binomial"]
    trials: T


class OfCount(Common[T], total=False):
    family: Required[Literal["poisson"]]
    exposure: T


class OfAny(Common[T], total=False):
    family: Literal["normal", "binomial", "poisson"]
    trials: T
    exposure: T
