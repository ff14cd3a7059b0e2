"""An option is declared once, as a key of a `TypedDict`. The signature, the command and the manual follow.

Modules that declare options load no numerical library, so that `--help` is quick.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, wraps
from numbers import Real
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, TypeVar, Union, cast, get_args, get_origin

from grnfit.errors import Faults, InputError, listing, suggestion

_WORDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text"} | {
    Executor: "a concurrent.futures executor",
    Callable: "a function",
}


class Variant(str):
    """A choice among a few named behaviours, such as a scale or a kinetics.

    A family is a subclass with a `noun`, and each member a subclass of that with a `name`.

    A member equals its name, so it is shown and saved as text. Code asks it what to do, and never compares
    the name. Modules of variants import numerical libraries only inside methods, since options list them.
    """

    noun: ClassVar[str]
    _members: ClassVar[dict[str, "Variant"]]

    def __init_subclass__(cls, noun: str | None = None, name: str | None = None) -> None:
        if noun:
            cls.noun, cls._members = noun, {}
        if name:
            cls._members[name] = cls(name)

    @classmethod
    def all(cls) -> list[Self]:
        return cast("list[Self]", list(cls._members.values()))

    @classmethod
    def named(cls, name: object) -> Self:
        if not isinstance(name, str) or name not in cls._members:
            raise InputError(f"Unknown {cls.noun} {name}. Choose from: {listing(cls._members, 20)}.")
        return cast(Self, cls._members[name])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).named, (str(self),)


Function = TypeVar("Function", bound=Callable[..., Any])
Group = TypeVar("Group", bound=Mapping[str, object])


@dataclass(frozen=True)
class Option:
    """The declaration of one option: its help, its default, and what it accepts."""

    help: str
    default: Any = None
    least: int | None = None  # it takes a whole number from this one up
    choices: type[Variant] | None = None  # the text becomes one of these
    shown: str | None = None  # the default in words, where it is no plain value
    panel: str | None = None  # its heading in `--help`
    # On the command line, where these differ from the Python argument:
    flag: str | None = None
    typed: Any = None  # such as `Path` for a table
    metavar: str | None = None
    parse: Callable[[Any], Any] | None = None  # from what was typed to the argument
    python_only: bool = False

    @property
    def description(self) -> str:
        return f"{self.help} One of: {listing(self.choices.all(), 20)}." if self.choices else self.help

    def checked(self, name: str, hint: Any, value: Any) -> Any:
        if value is None:
            return None if self.default is None else self.checked(name, hint, self.default)
        if self.choices:
            return self.choices.named(value)
        if self.least is None:
            return of_type(name, hint, value)
        with suppress(TypeError):
            if (number := _converted(value, int)) >= self.least:
                return number
        raise InputError(f"{name} must be a whole number that is {self.least} or more, not {value!r}.")


def of_type(name: str, hint: Any, value: Any) -> Any:
    """The argument as plain Python, whatever array or iterator held it. A wrong type is an `InputError`."""
    try:
        return _converted(value, hint)
    except TypeError:
        raise InputError(f"{name} must be {_in_words(hint)}, not {value!r}.") from None


def _converted(value: Any, hint: Any) -> Any:
    """A `TypeError` if it is no such thing. Tables, names and the like are checked by their readers."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for part in parts:
            with suppress(TypeError):
                return _converted(value, part)
    elif hint is Any or origin is Literal:
        return value
    elif origin is Mapping:
        if hasattr(value, "items") and len(dict(value.items())) == len(value):  # a Series can repeat a name
            return {key: _converted(one, parts[1]) for key, one in value.items()}
    elif origin in (Sequence, Iterable, tuple):
        if isinstance(value, Mapping) and parts[0] is str:  # its reader may want more than the keys
            return value
        if not isinstance(value, str):
            each = Any if parts[0] is str else float | None if origin is tuple else float
            return tuple(_converted(one, each) for one in value)
    else:
        value = value.item() if getattr(value, "ndim", None) == 0 else value  # NumPy's numbers
        if hint is bool and isinstance(value, int) and value in (0, 1):
            return bool(value)
        if hint is int and isinstance(value, float) and value.is_integer():
            return int(value)
        if hint is Executor and hasattr(value, "submit"):  # Dask's client is none by descent
            return value
        if isinstance(value, Real if hint is float else origin or hint) and not isinstance(value, bool):
            return value
    raise TypeError


def _in_words(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_in_words(part) for part in parts if part is not NoneType))
    if origin is Mapping:
        return f"a mapping from names to {'numbers' if parts[1] is float else 'names'}"
    return _WORDS.get(origin or hint) or f"a list of {'numbers' if float in parts else 'names'}"


@cache
def declared(group: type) -> dict[str, tuple[Any, Option]]:
    """Each option of a group, with its type."""
    return {name: cast(tuple[Any, Option], get_args(hint)) for name, hint in group.__annotations__.items()}


def takes(group: type) -> Callable[[Function], Function]:
    """For a function that ends in `**options: Unpack[group]`, which then gets every option, checked."""

    def decorate(function: Function) -> Function:
        signature, options = inspect.signature(function), declared(group)
        own = {name: one for name, one in signature.parameters.items() if one.kind is not one.VAR_KEYWORD}

        @wraps(function)
        def run(*arguments: Any, **named: Any) -> Any:
            if unknown := [name for name in named if name not in own and name not in options]:
                hint = suggestion(unknown[0], options)
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument '{unknown[0]}'.{hint}"
                )
            faults = Faults()
            for name, (hint, option) in options.items():
                if named.setdefault(name) is not None or option.default is not None:
                    with faults.collecting():
                        named[name] = option.checked(name, hint, named[name])
            faults.raise_if_any()
            return function(*arguments, **named)

        keywords = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=hint)
            for name, (hint, option) in options.items()
        )
        vars(run)["__signature__"] = signature.replace(parameters=[*own.values(), *keywords])
        lines = (f"    {name}: {option.description}" for name, (_, option) in options.items())
        text = inspect.getdoc(function) or ""
        run.__doc__ = "\n".join([text if "\nArgs:" in text else f"{text}\n\nArgs:", *lines])
        return cast(Function, run)

    return decorate


def only(group: type[Group], options: Mapping[str, object]) -> Group:
    """The part of the options that belongs to one group."""
    return cast(Group, {name: options[name] for name in declared(group) if name in options})


def given(group: type, options: Mapping[str, Any]) -> dict[str, str]:
    """The options of a group that are not at their defaults, each with its flag."""

    def is_set(value: Any, default: Any) -> bool:
        if isinstance(value, str | int | float):
            return value != default
        return value is not None and not (isinstance(value, list | tuple | dict) and not value)

    return {
        name: flag_of(name, option)
        for name, (_, option) in declared(group).items()
        if is_set(options.get(name), option.default)
    }


def flag_of(name: str, option: Option) -> str:
    return option.flag or f"--{name.replace('_', '-')}"
