"""People's names, as different sources write them."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from frozenrope.core.errors import FrozenropeError, listed, nearest
from frozenrope.tables.keys import as_strings
from frozenrope.tables.kinds import name_column
from frozenrope.tables.provenance import Provenance, set_aside_lines
from frozenrope.tables.store import Store

SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}
PLAIN_LETTERS = str.maketrans("øłđıæ", "oldia")  # these have no accent to take off
ALIKE = 0.8


def words_of(name: str) -> list[str]:
    """A name's words in spoken order, without case, accents, full stops or marks such as `*`.

    >>> words_of("Acuña Jr., Ronald"), words_of("J. D.\xa0Martinez*")
    (['ronald', 'acuna', 'jr'], ['jd', 'martinez'])
    """
    decomposed = unicodedata.normalize("NFKD", name.casefold().translate(PLAIN_LETTERS))
    letters = "".join(c for c in decomposed if not unicodedata.combining(c))
    last, _, first = re.sub(r"['’]", "", letters).partition(",")
    words = re.findall(r"\w+", f"{first} {last}")
    spoken = " ".join(word for word in words if word not in SUFFIXES)
    initials_joined = re.sub(r"\b([a-z]) (?=[a-z]\b)", r"\1", spoken)
    return [*initials_joined.split(), *(word for word in words if word in SUFFIXES)]


def plain_names(names: pl.Series) -> pl.Series:
    """Each name in one spelling, so that those of one person are equal."""
    distinct = names.drop_nulls().unique()
    return names.replace(distinct, pl.Series(map(_plain, distinct), dtype=pl.String))


def alike_names(
    ours: pl.Series, our_years: pl.Series, theirs: pl.Series, their_years: pl.Series
) -> tuple[pl.Series, pl.Series]:
    """Two sources' names, spelled alike. Some sources leave out Jr.

    A bare name takes the suffix that the other source gives it in the same year, unless either
    source has both forms in that year.
    """
    a, b = (
        pl.DataFrame({"full": plain_names(names), "year": years}).with_columns(
            bare=pl.col("full").str.replace(f" ({'|'.join(SUFFIXES)})$", "")
        )
        for names, years in ((ours, our_years), (theirs, their_years))
    )
    keys = ["bare", "year"]
    is_alone = pl.col("full").n_unique().over(keys) == 1

    def completed(own: pl.DataFrame, other: pl.DataFrame) -> pl.Series:
        both = own.join(other.filter(is_alone).unique(), on=keys, how="left", maintain_order="left")
        suffixed = pl.when(is_alone & (pl.col("full") == pl.col("bare"))).then("full_right")
        return both.select(suffixed.fill_null(pl.col("full"))).to_series()

    return completed(a, b), completed(b, a)


def rows_named(rows: Store, query: str, provenance: Provenance) -> pl.Series:
    """Which rows are those of the one player or team that a name, part of one, or an id means."""
    name, roles = name_column(rows), rows.roles
    if name is None:
        raise FrozenropeError("This table has no column of names to search.")
    names, query = as_strings(rows.frame[name]), str(query)
    ids = [as_strings(rows.frame[each]) for each in roles.ids]
    found = pl.select(
        pl.any_horizontal(names.is_null() & False, *(c == query for c in ids))
    ).to_series()
    if not found.any():
        found = names.is_in(
            _called(query, names.drop_nulls().unique(maintain_order=True).to_list())
        )
        if roles.person and "jr" in words_of(query):
            found &= ~as_strings(rows.frame[roles.person]).is_in(roles.elders)
    found = found.fill_null(False)
    if not found.any():
        raise _nobody(query, names, provenance)

    finest = ids[0].fill_null(names) if ids else names.str.replace(r"^\d{4} ", "")
    who = rows.frame[roles.identity] if roles.identity else finest
    years = rows.frame[roles.year] if roles.year else pl.repeat(None, rows.height, eager=True)
    hits = pl.DataFrame({"who": who, "id": finest, "name": names, "year": years}).filter(found)
    are_twins = roles.year and hits.n_unique(["id", "year"]) > hits["year"].n_unique()
    if hits["who"].n_unique() > 1 or are_twins:
        candidates = [_described(each) for each in hits.partition_by("id")]
        raise FrozenropeError(
            f"{query!r} could be {listed(candidates, most=12)}; give a fuller name or an id."
        )
    return found


def _plain(name: str) -> str:
    is_a_grade = re.search(r"\b[A-Za-z]?[A-Z]+[-+]$", name)  # OPS+ and Class A+ are no one's name
    return name.casefold() if is_a_grade else " ".join(words_of(name)) or name


def _called(query: str, names: Sequence[str]) -> list[str]:
    """The names that are the query, or else are but for a suffix, or else have all its words."""
    wanted, words = words_of(query), {name: words_of(name) for name in names}
    bare = [word for word in wanted if word not in SUFFIXES]
    exact = [name for name in names if words[name] == wanted]
    if bare != wanted:  # Jr. is not Sr., though he may be listed with no suffix
        names = [name for name in names if set(words[name]) & SUFFIXES <= set(wanted)]
    alike = [name for name in names if [w for w in words[name] if w not in SUFFIXES] == bare]
    return exact or alike or [name for name in names if bare and set(bare) <= set(words[name])]


def _nobody(query: str, names: pl.Series, provenance: Provenance) -> FrozenropeError:
    labels = _called(query, [each.label for each in provenance.set_aside])
    if left_out := [each for each in provenance.set_aside if each.label in labels]:
        return FrozenropeError(" ".join(set_aside_lines(left_out)))
    known = names.drop_nulls().unique(maintain_order=True)
    advice = nearest(query, known, ALIKE)
    if provenance.elsewhere and not advice.startswith("Did"):
        advice = ""
    words = [f"Nobody here is called {query!r}.", advice, provenance.elsewhere]
    return FrozenropeError(" ".join(filter(None, words)))


def _described(rows: pl.DataFrame) -> str:
    years = rows["year"].drop_nulls().sort().to_list()
    span = "-".join(map(str, dict.fromkeys(years[:1] + years[-1:])))
    details = [each for each in (rows["id"][0], span) if each and each != rows["name"][0]]
    return f"{rows['name'][-1]} ({', '.join(details)})" if details else str(rows["name"][-1])
