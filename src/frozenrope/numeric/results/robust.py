"""A robust or clustered covariance, with its degrees of freedom. `numeric/robust/` computes it."""

from abc import ABC, abstractmethod

import numpy as np
from attrs import frozen

from frozenrope.core import FrozenropeError, Value
from frozenrope.numeric.design.covariance import Contrasts, Covariance
from frozenrope.numeric.design.inputs import Array


class TooCostly(FrozenropeError):
    """The degrees of freedom that were asked for would take too long to find."""


@frozen(eq=False, repr=False)
class SmallSampleDf(Value, ABC):
    """Degrees of freedom that depend on the contrast: on how many clusters really inform it."""

    @abstractmethod
    def of_each(self, contrasts: Contrasts) -> Array:
        """Return the degrees of freedom of each contrast's t test."""

    @abstractmethod
    def of_all(self, contrasts: Contrasts) -> float:
        """Return η, the degrees of freedom of Hotelling's T² for all the contrasts together."""


@frozen(eq=False, repr=False)
class Sandwich(Value):
    """A covariance that is estimated from the residuals, and so assumes less than the classical."""

    name: str  # the method, as a summary prints it
    covariance: Covariance
    df: float  # n − p, or one less than the number of clusters; `small_sample` overrides it
    detail: str = ""  # what the summary adds to the name
    cluster_names: tuple[str, ...] = ()
    small_sample: SmallSampleDf | None = None
    # The part of the unscaled classical covariance that lies within single clusters, if any does.
    unmeasured: Covariance | None = None
    # With several ways of clustering, the covariance of each way alone.
    of_each_way: tuple[Covariance, ...] = ()
    is_clipped: bool = False  # whether negative eigenvalues were set to zero

    @property
    def why_undefined(self) -> str:
        if not self.cluster_names:
            return (
                "The figure depends on a row that is fitted exactly, so no residual shows how much "
                "that row varies."
            )
        reason = (
            "A clustered error comes from comparing clusters, and this figure depends on only one, "
            "or on rows that are fitted exactly."
        )
        if len(self.cluster_names) == 1:
            return reason
        return (
            f"{reason} With two ways of clustering, its variance may instead have come out "
            "negative."
        )

    def contrast_dfs(self, contrasts: Contrasts) -> Array:
        """Return each contrast's degrees of freedom."""
        if self.small_sample is None:
            return np.full(contrasts.shape[0], float(self.df))
        return np.nan_to_num(self.small_sample.of_each(contrasts), nan=self.df)
