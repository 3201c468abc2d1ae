"""The solution of a least-squares problem."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import Value
from frozenrope.numeric.design.covariance import Contrasts, Covariance
from frozenrope.numeric.design.inputs import Array, Indices, Mask
from frozenrope.numeric.design.linear_algebra import ratio
from frozenrope.numeric.design.matrix import Design


@frozen(eq=False, repr=False, kw_only=True)
class Solution(Value):
    """The coefficients, their unscaled covariance, and the sums of squares of the fit.

    Each sum of squares is kept as its square root, a norm, which can't overflow. Every array may
    have leading axes, and then holds the solutions of a stack of problems.
    """

    n: Array
    coefficients: Array
    origin: Array  # what was subtracted from each term, and then from the response
    centred_coefficients: Array  # for the terms and the response less that origin
    unscaled_covariance: Covariance  # (XᵀWX)⁻¹, for the centred coefficients
    # c such that Xc is constant, as it is for an intercept or all of a label's levels; or zeros.
    # If there is one, the explained norm and the column norms are measured about their averages.
    constant_coefficients: Array
    fitted_norm: Array
    explained_norm: Array
    residual_norm: Array
    column_norms: Array  # NaN for the terms that make up the constant

    @property
    def is_constant_term(self) -> Mask:
        """Which terms add up to a constant."""
        return np.asarray(self.constant_coefficients != 0)

    @property
    def spans_constant(self) -> bool:
        return bool(self.constant_coefficients.any())

    @property
    def residual_standard_error(self) -> Array:
        """s = √(RSS / (n − p)), which is NaN with no degrees of freedom."""
        df = self.n - self.coefficients.shape[-1]
        return np.asarray(self.residual_norm / np.sqrt(np.where(df > 0, df, np.nan)))

    @property
    def unscaled_errors(self) -> Array:
        """The coefficients' standard errors, if the residual variance were 1."""
        return self.unscaled_covariance.coefficient_errors(self.origin[..., :-1])

    @property
    def vifs(self) -> Array:
        """Each term's variance inflation factor, which is NaN for a term that has no norm."""
        return np.asarray((self.column_norms * self.unscaled_errors) ** 2)

    @property
    def largest_vif(self) -> float:
        """The largest variance inflation factor, or 1 if no term has one."""
        return float(np.nanmax(self.vifs, initial=1))

    @property
    def r_squared(self) -> Array:
        total_norm = np.hypot(self.explained_norm, self.residual_norm)
        return ratio(self.explained_norm, total_norm) ** 2

    def term_contrasts(self, terms: Sequence[int] | Indices) -> Contrasts:
        """Return the contrasts of the centred coefficients that give these reported ones."""
        from scipy.sparse import csr_array

        origin = self.origin[:-1]
        count = len(terms)
        picked = csr_array((np.ones(count), (np.arange(count), terms)), (count, len(origin)))
        return csr_array(picked - picked[:, [0]] @ csr_array(origin[None]))

    def fitted(self, design: Design) -> Array:
        """Return Xβ for any rows."""
        return np.asarray(self.origin[-1] + design.times(self.centred_coefficients, self.origin))

    def residuals(self, design: Design) -> Array:
        """Return y − Xβ. Both are centred before they are subtracted, which keeps their digits."""
        centred_response = design.response - self.origin[-1]
        return np.asarray(centred_response - design.times(self.centred_coefficients, self.origin))

    def with_coefficients(self, coefficients: Array, origin: Array) -> "Solution":
        """Return a solution with this one's covariance, but with other coefficients.

        IRLS uses it: the last step gives the covariance, and the sum of the steps the coefficients.
        `origin` is what had been subtracted from the terms before they reached the solver.
        """
        centred = coefficients.copy()
        centred[0] += self.origin[:-1] @ coefficients
        uncentred = coefficients.copy()
        uncentred[0] -= origin[:-1] @ coefficients
        whole_origin = np.append(self.origin[:-1] + origin[:-1], 0.0)
        return evolve(
            self, coefficients=uncentred, centred_coefficients=centred, origin=whole_origin
        )


def solution_without_norms(n: int, coefficients: Array, covariance_factor: Array) -> Solution:
    """Return the solution of a fit that has no sums of squares, as a multinomial one has none."""
    size = len(coefficients)
    undefined = np.array(math.nan)
    return Solution(
        n=np.array(float(n)),
        coefficients=coefficients,
        origin=np.zeros(size + 1),
        centred_coefficients=coefficients,
        unscaled_covariance=Covariance(covariance_factor, np.zeros(size)),
        constant_coefficients=np.zeros(size),
        fitted_norm=undefined,
        explained_norm=undefined,
        residual_norm=undefined,
        column_norms=np.full(size, math.nan),
    )
