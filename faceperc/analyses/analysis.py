"""The decorator that turns `function(table, options)` into a public function with keywords."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Protocol, cast

from faceperc.base.parameters import OptionField, get_option_fields, validate_options
from faceperc.base.threads import limit_blas_threads

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_DOCSTRING_WIDTH = 96


class Analysis[Subject, **Keywords, Options, Outcome](Protocol):
    """A public function, whose parameters after the first are the fields of its options class."""

    def __call__(
        self, table: Subject = ..., *args: Keywords.args, **kwargs: Keywords.kwargs
    ) -> Outcome:
        """Run the analysis with keywords."""

    def run(self, table: Subject, options: Options) -> Outcome:
        """Run the analysis with an instance of its options class."""


class _Decorator[**Keywords, Options](Protocol):
    def __call__[Subject, Outcome](
        self, function: Callable[[Subject, Options], Outcome], /
    ) -> Analysis[Subject, Keywords, Options, Outcome]: ...


def define_analysis[**Keywords, Options: DataclassInstance](
    options_class: Callable[Keywords, Options],
) -> _Decorator[Keywords, Options]:
    """Return a decorator for `function(table, options)`, where `options` is an `options_class`.

    The public function validates the options and limits BLAS to one thread. The line "{options}"
    in the docstring is replaced by a numpydoc entry for each option.
    """
    option_fields = list(get_option_fields(cast(type, options_class)).values())

    def decorate(function: Any) -> Any:
        subject = next(iter(inspect.signature(function).parameters.values()))
        # Python allows no default before `options`, so a type that admits None implies one.
        if isinstance(subject.annotation, UnionType) and NoneType in subject.annotation.__args__:
            subject = subject.replace(default=None)

        def run(table: object, options: Options) -> object:
            validate_options(options)
            with limit_blas_threads():
                return function(table, options)

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> object:
            table, *args_after = args or [kwargs.pop(subject.name, subject.default)]
            if table is subject.empty:
                raise TypeError(f"{function.__name__}() requires the argument '{subject.name}'")
            return run(table, cast(Callable[..., Options], options_class)(*args_after, **kwargs))

        parameters = sorted(map(_to_parameter, option_fields), key=lambda entry: entry.kind)
        signature = inspect.signature(function).replace(parameters=[subject, *parameters])
        vars(call).update(run=run, __signature__=signature)
        entries = "\n".join(map(_format_entry, option_fields))
        call.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{options}", entries)
        return call

    return decorate


def _to_parameter(option: OptionField) -> inspect.Parameter:
    kinds = inspect.Parameter
    return inspect.Parameter(
        option.name,
        kinds.KEYWORD_ONLY if option.is_keyword_only else kinds.POSITIONAL_OR_KEYWORD,
        default=kinds.empty if option.is_required else option.default,
        annotation=option.annotation,
    )


def _format_entry(option: OptionField) -> str:
    """Format the numpydoc entry of `option`."""
    description = textwrap.fill(option.parameter.description, _DOCSTRING_WIDTH - 4)
    return f"{option.name} : {option.format_type()}\n{textwrap.indent(description, '    ')}"
