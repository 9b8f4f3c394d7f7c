"""Conversion of a caught `InputError` to a `Note`, for an analysis that continues after it."""

from typing import Literal

from faceperc.base.errors import InputError
from faceperc.base.message import Message, Option
from faceperc.base.result import Note


def convert_to_note(
    error: InputError, prefix: str = "", level: Literal["info", "warning"] = "info"
) -> Note:
    """Return a note whose text is `prefix` and the cause, and whose advice is the remedy.

    A cause that refers to an option or a command goes into the advice, which reports omit.
    """
    sentences, advice = [prefix], []
    for fault in error.questions or (error,):
        if all(isinstance(part, str) for part in fault.message.parts):
            sentences.append(str(fault.message))
        else:
            advice.append(fault.message)
        if fault.advice:
            advice.append(fault.advice)
    advice += [Message(t"Set {Option(question.parameter)}.") for question in error.questions]
    separated = [part for message in advice for part in (" ", message)][1:]
    return Note(
        " ".join(filter(None, sentences)),
        level,
        code=error.code,
        advice=Message(*separated),
        choices=tuple(error.choices),
    )
