"""Attention diversity (PAD section 3.2). `attention` is `[members, texts, heads, L, L]`; `mask` is `[texts, L]`."""

import torch
from torch import Tensor
from torch.nn import functional as F

LOGDET_RIDGE = 1e-6


def _gram(attention: Tensor, mask: Tensor) -> Tensor:
    """`D_l D_lᵀ` for each head and token, `[texts, heads, L, members, members]`, from unit-length rows (Eq. 11)."""
    rows = F.normalize(attention * mask[:, None, None, :], dim=-1).movedim(0, -2)
    return rows @ rows.mT


def _precise(attention: Tensor) -> Tensor:
    """Nearly parallel rows need float64, which MPS lacks."""
    return attention.cpu().double() if attention.is_mps else attention.double()


def token_diversity(attention: Tensor, mask: Tensor) -> Tensor:
    """The squared volume that the members' head-summed rows span (Eq. 10 to 12): `[texts, L]`, 0 on padding."""
    summed = _precise(attention.float().sum(dim=2, keepdim=True))
    mask = mask.to(summed.device)
    # A Gram matrix's determinant is the product of its eigenvalues, whose gradient stays finite at a determinant of 0.
    volumes = torch.linalg.eigvalsh(_gram(summed, mask)).prod(dim=-1)[:, 0]
    return (volumes * mask).float().to(attention.device)


def _token_log_diversity(attention: Tensor, mask: Tensor) -> Tensor:
    """The measure in the authors' code: `log det(D Dᵀ + 1e-6 I)` for each head, averaged over heads."""
    precise = _precise(attention)
    gram = _gram(precise, mask.to(precise.device))
    ridge = LOGDET_RIDGE * torch.eye(len(attention), device=gram.device, dtype=gram.dtype)
    return torch.logdet(gram + ridge).mean(dim=1).float().to(attention.device) * mask


def diversity(attention: Tensor, mask: Tensor, measure: str = "det") -> Tensor:
    """`-L_PAD` of Eq. 13: each text's mean over its real tokens, averaged over texts."""
    per_token = token_diversity(attention, mask) if measure == "det" else _token_log_diversity(attention, mask)
    return (per_token.sum(dim=1) / mask.sum(dim=1).clamp_min(1)).mean()
