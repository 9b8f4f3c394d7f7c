"""The published instruments. Each module of `definitions` is one, and needs no registration.

The module `xyz` defines the `Instrument` called `XYZ`, which users select as "xyz".
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from faceperc.base.registry import Registry
from faceperc.instruments import definitions

if TYPE_CHECKING:
    from faceperc.instruments.schema import Instrument
    from faceperc.irt.model import ItemModel
    from faceperc.norms.model import NormModel

INSTRUMENTS: Registry[Instrument[Any]] = Registry(
    {
        module.name: f"{definitions.__name__}.{module.name}:{module.name.upper()}"
        for module in pkgutil.iter_modules(definitions.__path__)
    }
)


def list_instruments[Parameters: (NormModel, ItemModel)](
    model_type: type[Parameters],
) -> list[Instrument[Parameters]]:
    """List the published instruments whose parameters are of `model_type`."""
    return [
        instrument
        for instrument in INSTRUMENTS.values()
        if isinstance(instrument.model.parameters, model_type)
    ]


def get_example_instrument[Parameters: (NormModel, ItemModel)](
    model_type: type[Parameters],
) -> Instrument[Parameters]:
    """Return the instrument of `model_type` that the lessons and the pages' examples use."""
    return next(instrument for instrument in list_instruments(model_type) if instrument.is_example)
