"""A choice among a few named behaviours, such as a scale or a kinetics."""

from typing import Any, ClassVar, Self, cast

from grnfit.errors import InputError, listing


class Variant(str):
    """A family is a subclass with a `noun`, and each member a subclass of that with a `name`.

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
        return cast(list[Self], list(cls._members.values()))

    @classmethod
    def named(cls, name: object) -> Self:
        if not isinstance(name, str) or name not in cls._members:
            raise InputError(f"Unknown {cls.noun} {name}. Choose from: {listing(cls._members, 20)}.")
        return cast(Self, cls._members[name])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).named, (str(self),)
