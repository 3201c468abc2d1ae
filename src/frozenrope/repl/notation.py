"""mypy's types, written as Haskell would write them."""

from collections.abc import Sequence

from mypy import nodes, types

OUR_ALIASES = "frozenrope."
ATOM, APPLIED, LOOSE = 2, 1, 0  # how tightly a written type holds together


def written(given: types.Type) -> list[str]:
    """A type in one line, or in one for each overload."""
    proper = types.get_proper_type(given)
    cases = proper.items if isinstance(proper, types.Overloaded) else [given]
    return list(dict.fromkeys(_at(LOOSE - 1, case) for case in cases))


def _at(least: int, given: types.Type) -> str:
    text, tightness = _written(given)
    return text if tightness >= least else f"({text})"


def _written(given: types.Type) -> tuple[str, int]:
    if (
        isinstance(given, types.TypeAliasType)
        and given.alias
        and (given.alias.fullname.startswith(OUR_ALIASES) or given.is_recursive)
    ):
        return _applied(given.alias.name, given.args)
    match proper := types.get_proper_type(given):
        case types.CallableType():
            return " -> ".join([*_parameters(proper), _at(LOOSE - 1, proper.ret_type)]), LOOSE - 1
        case types.Overloaded():
            return _written(proper.items[0])
        case types.TupleType() if proper.partial_fallback.type.fullname == "builtins.tuple":
            return f"({', '.join(_at(LOOSE - 1, each) for each in proper.items)})", ATOM
        case types.TupleType():
            return _written(proper.partial_fallback)
        case types.UnionType():
            others = [
                t for t in proper.items if not isinstance(types.get_proper_type(t), types.NoneType)
            ]
            if len(others) == 1 and len(proper.items) == 2:
                return _applied("Maybe", others)
            return " | ".join(dict.fromkeys(_at(APPLIED, each) for each in proper.items)), LOOSE
        case types.Instance():
            return _instance(proper)
        case types.TypeVarLikeType():
            return proper.name.strip("_").partition("_")[0].lower(), ATOM
        case types.TypeType():
            return _applied("Type", [proper.item])
        case types.TypedDictType():
            return _written(proper.fallback)
        case types.LiteralType():
            return proper.value_repr(), ATOM
        case types.UninhabitedType():
            return "Never", ATOM
    return str(proper), ATOM


def _instance(instance: types.Instance) -> tuple[str, int]:
    match instance.type.fullname, instance.args:
        case "builtins.list" | "frozenrope.models.formula.Terms", [item]:
            return f"[{_at(LOOSE - 1, item)}]", ATOM
        case "builtins.tuple", [item]:
            return f"({_at(LOOSE - 1, item)}, ...)", ATOM
        case "numpy.ndarray", [shape, dtype]:
            cells = _at(LOOSE, dtype).removeprefix("dtype ")
            is_vector = (_at(ATOM, shape), cells) == ("(int)", "float64")
            return ("Vector", ATOM) if is_vector else (f"Array {cells}", APPLIED)
        case "numpy.float64", _:
            return "float64", ATOM
    return _applied(instance.type.name, instance.args)


def _applied(name: str, arguments: Sequence[types.Type]) -> tuple[str, int]:
    return " ".join(
        [name, *(_at(ATOM, each) for each in arguments)]
    ), APPLIED if arguments else ATOM


def _parameters(function: types.CallableType) -> list[str]:
    """`?a` may be left out, `*a` repeated, and `{name}` is given by keyword."""
    prefixes = {nodes.ARG_POS: "", nodes.ARG_OPT: "?", nodes.ARG_STAR: "*"}
    each = list(zip(function.arg_kinds, function.arg_names, function.arg_types, strict=True))
    positional = [prefixes[k] + _at(APPLIED, t) for k, _, t in each if k in prefixes]
    keywords = [name or "..." for kind, name, _ in each if kind.is_named()]
    return positional + [f"{{{', '.join(keywords)}}}"] * bool(keywords) or ["()"]
