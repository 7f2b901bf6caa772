"""Checks of single values, which name the setting, what it takes and what came."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from perfeat_tf.errors import PerfeatError


def require(holds: bool, name: str, wanted: str, value: Any) -> None:
    """Raise "`name` must be `wanted`, not `value`" unless `holds`."""
    if not holds:
        raise PerfeatError(f"{name} must be {wanted}, not {value!r}")


def is_number(value: Any) -> bool:
    """Whether `value` is a finite number. True and False are not."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list)


def require_positive(name: str, value: Any) -> None:
    require(is_number(value) and value > 0, name, "a number above 0", value)


def require_whole(name: str, value: Any, least: int) -> None:
    whole = is_number(value) and isinstance(value, Integral)
    require(whole, name, "a whole number", value)
    require(value >= least, name, f"at least {least}", value)


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    known = isinstance(value, str) and value in choices
    require(known, name, f"one of {', '.join(choices)}", value)
