"""The errors that users are meant to see."""

from collections.abc import Iterable, Mapping
from typing import Any

from faceperc.base.message import Formatter, Message, MessageSource, Option, format_for_python

type Choices = Mapping[Any, str]
"""Each value that a parameter may take, and what that value means."""

MAX_LISTED_CHOICES = 8


class InputError(ValueError):
    """The input cannot be used. The message names the file, row or column, and what to do.

    Attributes
    ----------
    advice : Message
        The remedy, if it is given apart from the cause in `message`. A report that quotes the
        error prints the cause only.
    code : str
        The kind of fault, such as "score-unit". Programs test this, and never the text.
    parameter : str or None
        The keyword that corrects the fault, if there is one.
    choices : mapping
        Each value that `parameter` may take, and its meaning. Empty if the values are open.
    questions : tuple of Question
        Every decision that the input leaves open. Empty if no answer would help.
    """

    def __init__(
        self,
        message: MessageSource,
        *,
        advice: MessageSource = "",
        code: str = "invalid-input",
        parameter: str | None = None,
        choices: Choices | None = None,
    ) -> None:
        self.message = Message(message)
        self.advice = Message(advice)
        self.code = code
        options = (*self.message.options, *self.advice.options)
        self.parameter = parameter or next((option.name for option in options), None)
        self.choices: Choices = dict(choices or {})
        super().__init__(self.render(format_for_python))

    @property
    def questions(self) -> tuple[Question, ...]:
        """The open decisions."""
        return ()

    def render(self, formatter: Formatter) -> str:
        """Return the whole message, with each parameter spelt by `formatter`."""
        return " ".join(part.render(formatter) for part in (self.message, self.advice) if part)

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would call __init__ with the rendered text. A copy has no traceback.
        return type(self).__new__, (type(self), *self.args), vars(self)

    @classmethod
    def raise_first(
        cls, conditions: Mapping[MessageSource, object], *, code: str = "invalid-option"
    ) -> None:
        """Raise the first message whose condition holds, with `code`."""
        for message, is_violated in conditions.items():
            if is_violated:
                raise cls(message, code=code)


class Question(InputError):  # noqa: N818
    """Several readings of the input are plausible, and a value of `parameter` selects one.

    `message` states the cause. The instruction to answer is added by `render`, so that the
    dashboard can show a control in its place.
    """

    parameter: str

    def __init__(
        self, message: MessageSource, *, code: str, parameter: str, choices: Choices | None = None
    ) -> None:
        super().__init__(message, code=code, parameter=parameter, choices=choices)

    @property
    def questions(self) -> tuple[Question, ...]:
        """This question."""
        return (self,)

    def render(self, formatter: Formatter) -> str:
        """Return the cause and how to answer."""
        answers = [
            formatter(Option(self.parameter, value)) + (f" ({label})" if label != value else "")
            for value, label in list(self.choices.items())[:MAX_LISTED_CHOICES]
        ]
        if len(self.choices) > MAX_LISTED_CHOICES:
            answers.append(f"another value of {formatter(Option(self.parameter))}")
        instruction = ", or ".join(answers) or formatter(Option(self.parameter))
        return f"{self.message.render(formatter)} Answer with {instruction}."


class OpenQuestions(InputError):  # noqa: N818
    """Several questions at once. `code`, `parameter` and `choices` are those of the first."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self._questions = tuple(questions)
        first = self._questions[0]
        super().__init__(
            f"The input leaves {len(self._questions)} questions open.",
            code=first.code,
            parameter=first.parameter,
            choices=first.choices,
        )

    @property
    def questions(self) -> tuple[Question, ...]:
        """All of the questions."""
        return self._questions

    def render(self, formatter: Formatter) -> str:
        """Return the questions as a numbered list, one a line."""
        lines = [
            f"{n}. {question.render(formatter)}" for n, question in enumerate(self._questions, 1)
        ]
        return "\n".join([self.message.render(formatter), *lines])
