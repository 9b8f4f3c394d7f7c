"""Curves of age. Each is parameterised by its values at a few ages, its knots.

`AGE_CURVES` is the only registration, and `interface.AgeCurve` is what a member implements.
Importing this package does not import numpy.
"""

from typing import TYPE_CHECKING

from faceperc.base.registry import Registry

if TYPE_CHECKING:
    from faceperc.norms.curves.interface import AgeCurve

AGE_CURVES: Registry[type[AgeCurve]] = Registry(
    {
        "linear": "faceperc.norms.curves.polynomial:LinearCurve",
        "quadratic": "faceperc.norms.curves.polynomial:QuadraticCurve",
        "inverse": "faceperc.norms.curves.polynomial:InverseCurve",
        "spline": "faceperc.norms.curves.spline:SplineCurve",
    }
)
