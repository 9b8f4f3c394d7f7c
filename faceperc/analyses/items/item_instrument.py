"""The item model that a link or a short form starts from."""

from faceperc.analyses.models import ModelSource, require_unadapted, resolve_instrument
from faceperc.base.errors import InputError
from faceperc.base.formatting import format_list
from faceperc.base.message import Command
from faceperc.instruments.registry import list_instruments
from faceperc.instruments.schema import Instrument
from faceperc.irt.model import ItemModel


def resolve_item_instrument(source: ModelSource, verb: str) -> Instrument[ItemModel]:
    """Resolve `source`, or raise an `InputError` if it is norms or is adapted to a lab.

    `verb` is what was asked of the model, such as "shorten".
    """
    instrument = resolve_instrument(source)
    if not isinstance(instrument.model.parameters, ItemModel):
        names = [published.name for published in list_instruments(ItemModel)]
        raise InputError(
            t"Cannot {verb} the norms of '{instrument.label}': that needs item parameters. Give "
            t"{format_list([*names, 'a model'], joiner='or')} saved from "
            t"{Command('calibrate', 'calibrate')}.",
            code="model-type",
        )
    require_unadapted(instrument, verb)
    return instrument
