from faceperc.base.error_notes import convert_to_note
from faceperc.base.errors import InputError, OpenQuestions, Question
from faceperc.base.message import Option


def test_cause_becomes_text_and_remedy_becomes_advice():
    error = InputError("Too many.", advice=t"Use {Option('items')}.", code="limit-exceeded")
    assert (str(error), error.parameter) == ("Too many. Use `items`.", "items")
    note = convert_to_note(error, "Skipped.", "warning")
    assert (note.text, note.level) == ("Skipped. Too many.", "warning")
    assert (note.code, str(note.advice)) == ("limit-exceeded", "Use `items`.")


def test_cause_with_a_reference_stays_out_of_the_text():
    note = convert_to_note(InputError(t"{Option('along')} is constant."), "Skipped.")
    assert (note.text, str(note)) == ("Skipped.", "Skipped. `along` is constant.")


def test_every_open_question_is_kept():
    questions = [Question(f"Unclear {name}.", code=name, parameter=name) for name in ("age", "sex")]
    note = convert_to_note(OpenQuestions(questions))
    assert (note.text, str(note.advice)) == ("Unclear age. Unclear sex.", "Set `age`. Set `sex`.")
