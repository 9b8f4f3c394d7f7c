"""Collects the questions of independent decisions, so that they are all asked at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from faceperc.base.errors import InputError, OpenQuestions, Question


class QuestionCollector:
    """The open `questions`, each of them once."""

    def __init__(self) -> None:
        self.questions: list[Question] = []

    @contextmanager
    def collect_questions(self) -> Iterator[None]:
        """Run a block until it raises a question, and keep that. Other errors propagate."""
        try:
            yield
        except InputError as error:
            if not error.questions:
                raise
            collected = {str(question) for question in self.questions}
            self.questions += [
                question for question in error.questions if str(question) not in collected
            ]

    @contextmanager
    def suppress_dependent_errors(self, *codes: str) -> Iterator[None]:
        """Run a block that may rest on provisional answers, and then raise the open questions.

        While any is open, the block's error may have the same cause, so it is kept only if it is a
        question with one of `codes`.
        """
        try:
            yield
        except InputError as error:
            if not self.questions:
                raise
            self.questions += [question for question in error.questions if question.code in codes]
        self.raise_questions()

    def raise_questions(self) -> None:
        """Raise the questions, if there are any."""
        if len(self.questions) == 1:
            raise self.questions[0]
        if self.questions:
            raise OpenQuestions(self.questions)
