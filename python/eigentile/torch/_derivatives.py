"""Derivatives of the decompositions, in PyTorch's convention for complex numbers.

The library fixes the phase of a complex vector by making its largest entry real. The formulas account for
that, so they are right for any loss, and not only for one that ignores the phase. They square no singular
value, so they hold at every scale at which the result is a finite number.
"""

import torch
from torch import Tensor
from torch.linalg import solve_triangular

from ._gaps import Gaps, column_sizes, over_gaps


def _skew(x: Tensor) -> Tensor:
    return x - x.mH


def _diagonal(x: Tensor) -> Tensor:
    return x.diagonal(0, -2, -1)


def _row(x: Tensor | None) -> Tensor | None:
    return None if x is None else x[..., None, :]


def _differences(values: Tensor) -> Tensor:
    return values[..., None, :] - values[..., :, None]


def _column_products(x: Tensor, y: Tensor) -> Tensor:
    return (x.conj() * y).sum(-2, keepdim=True)


def _pivots(v: Tensor) -> Tensor:
    """In each column, the reciprocal of the entry that was made real, and zeros elsewhere."""
    if v.shape[-2] == 0:
        return v.real
    largest, row = v.real.max(-2, keepdim=True)
    return (torch.arange(v.shape[-2], device=v.device)[:, None] == row) / largest


def _phase_change(v: Tensor, dv: Tensor) -> Tensor:
    """The factor f for each column such that dv + f v keeps its largest entry real."""
    return -1j * (dv.imag * _pivots(v)).sum(-2, keepdim=True)


def _without_phase(v: Tensor, gv: Tensor, turn: Tensor) -> Tensor:
    """The adjoint of that correction. `turn` is the loss's slope in each column's phase."""
    return gv - 1j * turn * _pivots(v)


def eigh_backward(w: Tensor, v: Tensor, gw: Tensor | None, gv: Tensor | None) -> Tensor:
    if gv is None:
        assert gw is not None
        return (v * gw[..., None, :]) @ v.mH
    if v.is_complex():
        gv = _without_phase(v, gv, _column_products(v, gv).imag)
    core = Gaps(w[..., None, :], _row(gw)).over_differences(_skew(v.mH @ gv) / 2, column_sizes(gv))
    if gw is not None:
        core = core + torch.diag_embed(gw)
    return v @ core @ v.mH


def eigh_forward(w: Tensor, v: Tensor, da: Tensor) -> tuple[Tensor, Tensor]:
    projected = v.mH @ da @ v
    dv = v @ over_gaps(projected, _differences(w))
    if v.is_complex():
        dv = dv + v * _phase_change(v, dv)
    return _diagonal(projected).real, dv


def _inverse(v: Tensor) -> Tensor:
    """`torch.linalg.solve` would do, but its own derivatives are wrong where forward mode is nested."""
    inverse: Tensor = torch.linalg.inv_ex(v).inverse
    return inverse


def eig_backward(w: Tensor, v: Tensor, gw: Tensor | None, gv: Tensor | None) -> Tensor:
    core = torch.zeros_like(v) if gw is None else torch.diag_embed(gw)
    if gv is not None:
        along, sizes = _column_products(v, gv), column_sizes(gv)
        # Each vector keeps its norm as well as its phase.
        gv = _without_phase(v, gv, along.imag) - v * along.real
        core = core + Gaps(w.conj()[..., None, :], _row(gw)).over_differences(v.mH @ gv, sizes)
    return _inverse(v).mH @ core @ v.mH


def eig_forward(w: Tensor, v: Tensor, da: Tensor) -> tuple[Tensor, Tensor]:
    projected = _inverse(v) @ da.to(v.dtype) @ v
    dv = v @ over_gaps(projected, _differences(w))
    return _diagonal(projected), dv + v * (_phase_change(v, dv) - _column_products(v, dv).real)


def svd_backward(
    u: Tensor, s: Tensor, vh: Tensor, gu: Tensor | None, gs: Tensor | None, gvh: Tensor | None
) -> Tensor:
    """The columns of u and the rows of vh beyond the singular values count as constants."""
    k = s.shape[-1]
    u, vh = u[..., :k], vh[..., :k, :]
    if gu is None and gvh is None:
        assert gs is not None
        return (u * gs[..., None, :]) @ vh
    v = vh.mH
    gu = torch.zeros_like(u) if gu is None else gu.narrow(-1, 0, k)
    gv = torch.zeros_like(v) if gvh is None else gvh.narrow(-2, 0, k).mH
    if u.is_complex():
        gu = _without_phase(u, gu, (_column_products(u, gu) + _column_products(v, gv)).imag)
    left, right = u.mH @ gu, vh @ gv
    u_sizes, v_sizes = column_sizes(gu), column_sizes(gv)
    gaps, sizes = Gaps(s[..., None, :], _row(gs)), u_sizes + v_sizes
    # The vectors of u and v turn together, or against each other.
    core = gaps.over_differences(_skew(left + right) / 2, sizes) + gaps.over_sums(
        _skew(left - right) / 2, sizes
    )
    if gs is not None:
        core = core + torch.diag_embed(gs)
    if u.is_complex():
        # The phase of u is fixed, so v alone takes up a change in the phase of a singular value.
        turn = gaps.over_values(_column_products(v, gv).imag, v_sizes)
        core = core - torch.diag_embed(1j * turn[..., 0, :])
    if u.shape[-2] > k:
        return (u @ core + gaps.over_values(gu - u @ left, u_sizes)) @ vh
    if v.shape[-2] > k:
        return u @ (core @ vh + gaps.over_values(gv - v @ right, v_sizes).mH)
    return u @ core @ vh


def svd_forward(u: Tensor, s: Tensor, vh: Tensor, da: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    k = s.shape[-1]
    extra_columns, extra_rows = u.shape[-1] - k, vh.shape[-2] - k
    u, v = u[..., :k], vh[..., :k, :].mH
    projected = u.mH @ da @ v
    by_column = s[..., None, :]
    together = over_gaps((projected + projected.mH) / 2, _differences(s))
    against = over_gaps(_skew(projected) / 2, by_column + by_column.mT)
    du, dv = u @ (together + against), v @ (together - against)
    if u.shape[-2] > k:
        du = du + (da @ v - u @ projected) / by_column
    if v.shape[-2] > k:
        dv = dv + (da.mH @ u - v @ projected.mH) / by_column
    if u.is_complex():
        change = _phase_change(u, du)
        du, dv = du + u * change, dv + v * (change - 1j * _diagonal(projected).imag[..., None, :] / by_column)
    pad = torch.nn.functional.pad
    return pad(du, (0, extra_columns)), _diagonal(projected).real, pad(dv, (0, extra_rows)).mH.resolve_conj()


def _require_thin(q: Tensor, r: Tensor) -> None:
    if q.shape[-1] > r.shape[-1]:
        raise RuntimeError('qr with mode="complete" has no derivative if there are more rows than columns')


def _lower_half(x: Tensor) -> Tensor:
    """The strict lower triangle, with half of the diagonal's imaginary part."""
    return x.tril(-1) + torch.diag_embed(0.5j * _diagonal(x).imag) if x.is_complex() else x.tril(-1)


def _with_spare_pivots(r: Tensor, gq: Tensor, gr: Tensor) -> Tensor:
    """The square part of r, with a one for each zero on its diagonal that would only divide zeros.

    Those lie past the last column of Q and the last row of R that the loss uses. The last column of a real
    square Q follows from the others, so it needs no pivot either.
    """
    m, k = gq.shape[-2:]
    is_used = (column_sizes(gq) + column_sizes(gr.mT))[..., 0, :] != 0
    is_spare = is_used.flip(-1).cumsum(-1).flip(-1) == 0
    if m == k and not r.is_complex():
        is_spare = is_spare | (torch.arange(k, device=r.device) == k - 1)
    return r[..., :k] + torch.diag_embed((is_spare & (_diagonal(r) == 0)).to(r.dtype))


def qr_backward(q: Tensor, r: Tensor, gq: Tensor | None, gr: Tensor | None) -> Tensor:
    _require_thin(q, r)
    m, k = q.shape[-2:]
    gq = torch.zeros_like(q) if gq is None else gq
    gr = torch.zeros_like(r) if gr is None else gr.triu()
    along = q.mH @ gq
    turn = _lower_half(_skew(along - gr @ r.mH))
    slopes = q @ turn if m == k else gq + q @ (turn - along)
    # Q depends on the first k columns alone.
    through_q = solve_triangular(_with_spare_pivots(r, gq, gr).mH, slopes, upper=False, left=False)
    return q @ gr + torch.nn.functional.pad(through_q, (0, r.shape[-1] - k))


def qr_forward(q: Tensor, r: Tensor, da: Tensor) -> tuple[Tensor, Tensor]:
    _require_thin(q, r)
    m, k = q.shape[-2:]
    scaled = solve_triangular(r[..., :k], da[..., :k], upper=True, left=False)
    projected = q.mH @ scaled
    turn = _skew(_lower_half(projected))
    dq = q @ turn if m == k else scaled + q @ (turn - projected)
    return dq, (q.mH @ da - turn @ r).triu()
