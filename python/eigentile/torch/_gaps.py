"""Division by the gaps between eigenvalues or singular values, which are zero where values repeat.

A gradient through vectors sums terms x / gap, where x is the loss's slope as two vectors turn into each
other. Most losses have no gradient at a gap of zero, and some have one that the slopes do not determine, such
as V f(w) V^H. Both must stay NaN. The term is zero in two cases:

- The loss uses neither vector, and has the same slope in both values.
- The loss uses no values at all, and x is zero: it depends only on the space that the vectors span.
"""

import torch
from torch import Tensor
from torch.autograd import forward_ad

# The rounding error of x, in units of epsilon times the size of the vectors' gradients.
_NOISE = 8


def _constant(x: Tensor) -> Tensor:
    """As `detach`, which autograd's batched gradients do not support."""
    with torch.no_grad(), forward_ad._set_fwd_grad_enabled(False):
        return x.clone()


def largest(x: Tensor) -> Tensor:
    """The largest magnitude in each matrix, as a constant 1 x 1 matrix. It is 1 for a matrix of zeros."""
    if 0 in x.shape[-2:]:
        return x.real.new_ones((*x.shape[:-2], 1, 1))
    top = x.detach().abs().amax((-2, -1), keepdim=True)
    return torch.where(top == 0, 1, top)


def column_sizes(x: Tensor) -> Tensor:
    """A row of the columns' 1-norms, which square nothing and so neither overflow nor vanish."""
    return x.abs().sum(-2, keepdim=True)


def on_diagonal(x: Tensor) -> Tensor:
    return torch.eye(x.shape[-1], dtype=torch.bool, device=x.device)


def over_gaps(x: Tensor, gaps: Tensor) -> Tensor:
    """x / gaps off the diagonal, and zero on it. Only the columns of repeated values are not finite."""
    diagonal = on_diagonal(x)
    return torch.where(diagonal, 0, x / torch.where(diagonal, 1, gaps))


class Gaps:
    """Divides the slopes of one loss. `values` and their `slopes` are rows; None stands for unused values."""

    def __init__(self, values: Tensor, slopes: Tensor | None) -> None:
        self.values, self.slopes = values, slopes
        self.epsilon = torch.finfo(values.dtype).eps

    def over_differences(self, x: Tensor, sizes: Tensor) -> Tensor:
        """x[i, j] / (values[j] - values[i]) off the diagonal. `sizes` are those of the vectors' gradients."""
        return self._over_pairs(x, sizes, -1)

    def over_sums(self, x: Tensor, sizes: Tensor) -> Tensor:
        """x[i, j] / (values[j] + values[i]) off the diagonal: the gap between one value and minus another."""
        return self._over_pairs(x, sizes, 1)

    def over_values(self, x: Tensor, sizes: Tensor) -> Tensor:
        """x[i, j] / values[j]: the gap to the null space."""
        return self._divide(x, self.values, sizes, self.slopes)

    def _over_pairs(self, x: Tensor, sizes: Tensor, sign: int) -> Tensor:
        diagonal = on_diagonal(x)
        gaps = torch.where(diagonal, 1, self.values + sign * self.values.mT)
        slopes = None if self.slopes is None else self.slopes + sign * self.slopes.mT
        return self._divide(torch.where(diagonal, 0, x), gaps, sizes + sizes.mT, slopes)

    def _divide(self, x: Tensor, gaps: Tensor, sizes: Tensor, slopes: Tensor | None) -> Tensor:
        if slopes is None:
            # Rounding parts equal values, and noise over such a gap would pass for a gradient.
            is_close = gaps.abs() <= self.epsilon**0.5 * largest(self.values)
            vanishes = is_close & (x.abs() <= _NOISE * self.epsilon * sizes)
            x = x - _constant(torch.where(vanishes, x, 0))
        else:
            vanishes = (sizes == 0) & (slopes == 0)
        is_tie = vanishes & (gaps == 0)
        # Zero, with a slope that is not finite: a second derivative would need what the tie hides.
        zero = torch.where(is_tie, x.abs(), 1).sqrt().to(x.dtype)
        return torch.where(is_tie, zero, x / torch.where(is_tie, 1, gaps))
