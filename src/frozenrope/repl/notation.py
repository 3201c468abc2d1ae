"""mypy's types, written as Haskell would write them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import toolz
from mypy import nodes, types
from mypy.subtypes import find_member

OUR_PACKAGE = "frozenrope."
CURRIED = "frozenrope.numeric.currying.Curried"  # whose last case says it all
MOST_CASES = 7


class Tightness(IntEnum):
    """How well a written type holds together without brackets."""

    FUNCTION = 0  # a -> b
    UNION = 1  # a | b
    APPLIED = 2  # Maybe a
    ATOM = 3  # a, [a] or (a, b)


class Written(NamedTuple):
    text: str
    tightness: Tightness = Tightness.ATOM


def written(given: types.Type) -> list[str]:
    """A type in one line, or in one for each overload. Many overloads are summed up in a few."""
    proper = types.get_proper_type(given)
    if isinstance(proper, types.Instance) and _is_private_callable(proper):
        proper = given = types.get_proper_type(find_member("__call__", proper, proper)) or proper
    if not isinstance(proper, types.Overloaded):
        return [_text(given)]
    cases = list(dict.fromkeys(map(_text, proper.items)))
    return cases if len(cases) <= MOST_CASES else _summed_up(proper.items)


def _is_private_callable(instance: types.Instance) -> bool:
    return instance.type.name.startswith("_") and instance.type.protocol_members == ["__call__"]


def _summed_up(cases: Sequence[types.CallableType]) -> list[str]:
    """A line for each kind of data, with the widest arguments and the plainest result."""
    cases = [case for case in cases if not case.with_unpacked_kwargs().is_kw_arg] or cases
    keywords = sorted({name for case in cases for name in _keywords(case)})
    if not keywords:
        return list(dict.fromkeys(map(_text, cases)))
    lines = [
        f"{_parameters(_widest(alike), ['options'])} -> {_text(_plainest(alike))}"
        for alike in toolz.groupby(lambda case: tuple(_positional(case)[1:]), cases).values()
    ]
    results = dict.fromkeys(_text(case.ret_type).split(" -> ")[-1].split()[0] for case in cases)
    return [
        *lines,
        f"  where options = {', '.join(keywords)}",
        f"  and the result is one of {', '.join(results)}",
    ]


def _widest(cases: Sequence[types.CallableType]) -> types.CallableType:
    """The last of those that give the plainest result."""
    return [case for case in cases if _text(case.ret_type) == _text(_plainest(cases))][-1]


def _plainest(cases: Sequence[types.CallableType]) -> types.Type:
    return min((case.ret_type for case in cases), key=lambda result: len(_text(result)))


def _text(given: types.Type, at_least: Tightness = Tightness.FUNCTION) -> str:
    """A type's text, in brackets if it is looser than its place requires."""
    text, tightness = _notation(given)
    return text if tightness >= at_least else f"({text})"


def _notation(given: types.Type) -> Written:
    # Our aliases read better than what they stand for, and a recursive one has no expansion.
    if (
        isinstance(given, types.TypeAliasType)
        and given.alias
        and (given.alias.fullname.startswith(OUR_PACKAGE) or given.is_recursive)
    ):
        return _applied(given.alias.name, given.args)
    match proper := types.get_proper_type(given):
        case types.CallableType():
            arrow = f"{_parameters(proper, _keywords(proper))} -> {_text(proper.ret_type)}"
            return Written(arrow, Tightness.FUNCTION)
        case types.Instance() if proper.type.fullname.startswith(CURRIED):
            cases = types.get_proper_type(find_member("__call__", proper, proper))
            return (
                _notation(cases.items[-1])
                if isinstance(cases, types.Overloaded)
                else _instance(proper)
            )
        case types.Overloaded():
            return _notation(proper.items[0])
        case types.TupleType() if proper.partial_fallback.type.fullname == "builtins.tuple":
            return Written(f"({', '.join(map(_text, proper.items))})")
        case types.TupleType():
            return _notation(proper.partial_fallback)
        case types.UnionType():
            return _union(proper.items)
        case types.Instance():
            return _instance(proper)
        case types.UnpackType():
            return Written(f"*{_text(proper.type)}")
        case types.TypeVarLikeType():
            return Written(proper.name.strip("_").partition("_")[0].lower())
        case types.TypeType():
            return _applied("Type", [proper.item])
        case types.TypedDictType():
            return _notation(proper.fallback)
        case types.LiteralType():
            return Written(proper.value_repr())
        case types.UninhabitedType():
            return Written("Never")
    return Written(str(proper))


def _union(items: Sequence[types.Type]) -> Written:
    present = [t for t in items if not isinstance(types.get_proper_type(t), types.NoneType)]
    if len(present) == 1 and len(items) == 2:
        return _applied("Maybe", present)
    choices = dict.fromkeys(_text(each, Tightness.APPLIED) for each in items)
    return Written(" | ".join(choices), Tightness.UNION)


def _instance(instance: types.Instance) -> Written:
    match instance.type.fullname, instance.args:
        case name, [item] if name == "builtins.list" or _is_our_terms(name):
            return Written(f"[{_text(item)}]")
        case "builtins.tuple", [item]:
            return Written(f"({_text(item)}, ...)")
        case "numpy.ndarray", [shape, dtype]:
            cells = _text(dtype, Tightness.UNION).removeprefix("dtype ")
            is_vector = (_text(shape), cells) == ("(int)", "float64")
            return Written("Vector") if is_vector else Written(f"Array {cells}", Tightness.APPLIED)
        case "numpy.float64", _:
            return Written("float64")
        case name, [subject, result] if name.endswith(".Fold") and _text(result) == "float":
            return _applied("Fold", [subject])  # as it is written in Python
    return _applied(instance.type.name, instance.args)


def _is_our_terms(fullname: str) -> bool:
    """`Several` is the type of a fit's `on=`, which users write as a list."""
    return fullname.startswith(OUR_PACKAGE) and fullname.endswith(".Several")


def _applied(name: str, arguments: Sequence[types.Type]) -> Written:
    if not arguments:
        return Written(name)
    words = [name, *(_text(each, Tightness.ATOM) for each in arguments)]
    return Written(" ".join(words), Tightness.APPLIED)


def _parameters(function: types.CallableType, keywords: Sequence[str]) -> str:
    """Arguments that must be given together are a tuple, as they would be in Haskell.

    `?a` may be left out, `*a` may be repeated, and `{name}` is given by keyword.
    """
    each = [*_positional(function), *([f"{{{', '.join(keywords)}}}"] if keywords else [])]
    if function.arg_kinds == [nodes.ARG_POS] and not each[0].startswith("("):
        return _text(function.arg_types[0], Tightness.APPLIED)
    return f"({', '.join(each)})"


def _positional(function: types.CallableType) -> list[str]:
    prefixes = {nodes.ARG_POS: "", nodes.ARG_OPT: "?", nodes.ARG_STAR: "*"}
    return [
        prefixes[kind] + _text(given, Tightness.APPLIED if prefixes[kind] else Tightness.FUNCTION)
        for kind, given in zip(function.arg_kinds, function.arg_types, strict=True)
        if kind in prefixes
    ]


def _keywords(function: types.CallableType) -> list[str]:
    unpacked = function.with_unpacked_kwargs()
    named = zip(unpacked.arg_kinds, unpacked.arg_names, strict=True)
    return [name or "..." for kind, name in named if kind.is_named()]
