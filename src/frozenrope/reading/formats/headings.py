"""Headings that say what a column holds, and patterns for the labels of rows of totals.

The patterns are matched by Polars, so they are written in the syntax of Rust's regex crate. The
`totals` package says how each is used.
"""

import re

from frozenrope.tables.rows import normalised_name

LEAGUE_HEADINGS = ("lg", "league", "lgid")
"""The normalised headings of a column of leagues."""

RANK_HEADINGS = ("rk", "rank", "#")
"""The normalised headings of a column that numbers the rows of a leaderboard."""

# Labels that leave no doubt in a column that names the rows: League Average, Team Totals, 4 Yrs.
TOTAL_LABEL = (
    r"(?i)^[^\w']*(((\w+ )?league|lg|mlb|al|nl|team|season|grand|(?-i:[A-Z]{2,3} ))"
    r"[\s._-]*(average|avg|mean)s?"
    r"|([\w .-]{1,30}[\s_]|lg|sub|grand)?totals?|opponents|career|rank in \d+ .*|\d+ game avg"
    r"|(\w+ \()?\d+ (yrs?|seasons?))\W*(\(.*\)|per \w+.*)?$"
)

# The fewer labels that leave no doubt under any heading. Under `stat`, Team AVG may be data.
STRICT_TOTAL_LABEL = (
    r"(?i)^[^\w']*((league|lg)[\s._-]*(average|avg)|((team|grand|league) )?totals?)\W*$"
)

# Labels such as April Total and Subtotal. Outside a column of names, they may be data.
SUBTOTAL_LABEL = r"(?i)totals?\W*$"

# Labels such as AVG and MLB, which may as well be a stat, a league or a team's code. The row's
# figures must bear them out.
POSSIBLE_TOTAL_LABEL = (
    r"(?i)^[^\w']*((averages?|avg|mean|overall|gesamt\w*|total g[eé]n[eé]ral)\b"
    r"|(sum|all( teams| players)?|mlb|league|tot|totale|summe|somme|suma|mittelwert|durchschnitt"
    r"|moyenne|promedio|media|合[計计]|[總総][計计]|平均|합계|평균)\W*$)"
)

# Labels that some sheets give to a total, and that are far more often data.
DOUBTFUL_TOTAL_LABEL = r"(?i)^(team|season|combined)$"

# The results of a regression that someone worked out at the foot of a spreadsheet.
REGRESSION_LABEL = r"(?i)^(r ?\^?[2²]|r.?squared|rsq|correl(ation)?|slope|intercept)$"

# A spreadsheet's other summaries. They are set aside if the same file has a row of averages.
STATISTIC_LABEL = (
    r"^([Mm](in|ax)|(?i:minimum|maximum|median|count|std|st(an)?d?\w*\.? ?dev\w*))\.?$"
)

# Any of the above. R1 and R3 are collected too, since they show that R2 is a round and not R².
ANY_SUMMARY_LABEL = (
    rf"(?:{TOTAL_LABEL})|(?:{POSSIBLE_TOTAL_LABEL})|(?:{STATISTIC_LABEL})|(?:{REGRESSION_LABEL})"
    rf"|(?:{DOUBTFUL_TOTAL_LABEL})|^R\d$"
)


def is_league_heading(name: str) -> bool:
    """Return whether a column's name mentions a league, as `lgID` and `home_league` do."""
    return bool(re.search(r"league|(^|[^a-z])lg", normalised_name(name)))
