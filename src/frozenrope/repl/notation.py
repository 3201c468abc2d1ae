"""mypy's types, written as Haskell would write them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from mypy import nodes, types

OUR_PACKAGE = "frozenrope."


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
    """A type in one line, or in one for each overload."""
    proper = types.get_proper_type(given)
    cases = proper.items if isinstance(proper, types.Overloaded) else [given]
    return list(dict.fromkeys(map(_text, cases)))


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
            arrows = " -> ".join([*_parameters(proper), _text(proper.ret_type)])
            return Written(arrows, Tightness.FUNCTION)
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
    return _applied(instance.type.name, instance.args)


def _is_our_terms(fullname: str) -> bool:
    """`Several` is the type of a fit's `on=`, which users write as a list."""
    return fullname.startswith(OUR_PACKAGE) and fullname.endswith(".Several")


def _applied(name: str, arguments: Sequence[types.Type]) -> Written:
    if not arguments:
        return Written(name)
    words = [name, *(_text(each, Tightness.ATOM) for each in arguments)]
    return Written(" ".join(words), Tightness.APPLIED)


def _parameters(function: types.CallableType) -> list[str]:
    """`?a` may be left out, `*a` may be repeated, and `{name}` is given by keyword."""
    prefixes = {nodes.ARG_POS: "", nodes.ARG_OPT: "?", nodes.ARG_STAR: "*"}
    kinds = function.arg_kinds
    parameters = [
        prefixes[kind] + _text(given, Tightness.APPLIED)
        for kind, given in zip(kinds, function.arg_types, strict=True)
        if kind in prefixes
    ]
    named = zip(kinds, function.arg_names, strict=True)
    if keywords := [name or "..." for kind, name in named if kind.is_named()]:
        parameters.append(f"{{{', '.join(keywords)}}}")
    return parameters or ["()"]
