"""What a trace runs in place of functions that call the user's own, and whose Python in NumPy branches on data."""

from collections.abc import Callable
from typing import Any

import numpy as np


def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    x, conditions = np.asarray(x), np.asarray(condlist, bool)
    masks = [conditions] if conditions.ndim <= min(x.ndim, 1) else list(conditions)
    if len(funclist) == len(masks) + 1:
        masks.append(~np.any(masks, 0))
    if len(funclist) != len(masks):
        raise ValueError("piecewise needs a function for each condition, and at most one more")
    result = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        result[mask] = piece(x[mask], *args, **kw) if callable(piece) else piece
    return result


REWRITTEN: dict[Any, Callable[..., Any]] = {np.piecewise: piecewise}
