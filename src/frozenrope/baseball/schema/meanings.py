"""What each field and each bundled stat means, for `:doc` and for the reference.

A field is listed under its own name, and a stat that is a formula under the name that it prints.
"""

from collections.abc import Mapping

from frozenrope.core import FrozenMapping
from frozenrope.tables.expressions import ColumnNode
from frozenrope.tables.stats import AnyExpression

_WHO_AND_WHEN = {
    "name": "the player's or the team's name",
    "year": (
        "the year in which the season began, or the first of several seasons; in Games, the year "
        "of the game's date"
    ),
    "first year": "the first year of a career or other total",
    "last_year": "the last year of a career or other total",
    "league": "the league's code, such as AL; for a player who changed leagues, both, as in AL/NL",
    "team": "Lahman's code for the team, such as NYA; for a traded player several, as in BOS/OAK",
    "team_id": "Lahman's code for the team in that year, such as NYA",
    "franchise": "the code that a club keeps when it moves or is renamed, such as NYY",
    "division": "E, C or W, within its league",
    "main_team": "the team for which he played most of this row's games, so for a stint its own",
    "main_league": "the league in which he played most of this row's games",
    "player_id": "Lahman's id for the player, such as judgeaa01",
    "bbref_id": "his id at Baseball-Reference",
    "retro_id": "his id at Retrosheet",
    "mlbam_id": "his id at MLB and Baseball Savant, such as 592450",
    "fangraphs_id": "his id at FanGraphs; some recent newcomers have none",
    "age": "his age on 30 June",
    "birth_year": "the year in which he was born",
    "bats": "the side from which he bats: L, R, or B for both",
    "throws": "the arm with which he throws: L or R",
    "position": (
        "where he played most games, such as SS or DH, or OF if the field was not recorded; "
        "unknown if he only pinch-hit or ran"
    ),
    "games": "games played, ties included",
    "games_scored": "the games that the runs were counted over",
}
_BATTING = {
    "runs": "runs scored",
    "at_bats": "at bats: plate appearances less walks, hit batters and sacrifices",
    "plate_appearances": "AB + BB + HBP + SH + SF; Lahman has no catcher's interference",
    "hits": "hits of every kind",
    "singles": "hits for one base",
    "doubles": "hits for two bases",
    "triples": "hits for three bases",
    "home_runs": "home runs hit",
    "total bases": "one for each single, two for each double, and so on",
    "runs_batted_in": "runs that scored because of his plate appearances",
    "walks": "bases on balls, intentional ones included; a pitcher's are those that he gave",
    "intentional_walks": "intentional walks, which were first counted in full in 1955",
    "strikeouts": "times struck out; a pitcher's are the batters whom he struck out",
    "hit_by_pitch": "times hit by a pitch",
    "sacrifice_hits": "bunts that moved a runner up",
    "sacrifice_flies": "fly balls on which a runner scored, which were first counted in 1954",
    "stolen_bases": "bases stolen",
    "caught_stealing": "times put out while stealing",
    "grounded_into_double_plays": "ground balls that became double plays",
    "times_on_base": "H + BB + HBP",
    "on_base_chances": "AB + BB + HBP + SF",
    "woba_points": "uBB, HBP, 1B, 2B, 3B and HR, weighted as in woba_weights()",
    "woba_chances": "AB + uBB + HBP + SF, where uBB is unintentional walks",
    "AVG": "batting average: hits per at bat",
    "OBP": "on-base percentage: how often a batter reaches base",
    "SLG": "slugging percentage: total bases per at bat",
    "OPS": "on-base plus slugging",
    "ISO": "isolated power: extra bases per at bat",
    "wOBA": "weighted on-base average, which values each way of reaching base in runs",
    "BABIP": "batting average on balls in play, which leaves out home runs and strikeouts",
    "strikeout rate": "strikeouts per plate appearance, or per batter faced",
    "walk rate": "walks per plate appearance, or per batter faced",
    "home run rate": "home runs per plate appearance",
}
_PITCHING = {
    "wins": "games won",
    "losses": "games lost",
    "win percentage": "the share of decisions that were wins; ties are left out",
    "games_started": "games in which he threw the first pitch for his team",
    "complete_games": "games that one pitcher pitched whole",
    "shutouts": "games in which the other team didn't score",
    "saves": "close wins that he finished in relief",
    "outs_pitched": "outs recorded, three to an inning",
    "innings": "innings pitched; 6⅔ is computed and compared as such, but prints as 6.2",
    "batters_faced": "batters whom he pitched to",
    "runs_allowed": "runs allowed, earned or not",
    "earned_runs": "runs allowed that didn't depend on an error",
    "hits_allowed": "hits allowed",
    "home_runs_allowed": "home runs allowed",
    "walks_allowed": "walks that a team's pitchers gave",
    "strikeouts_pitched": "batters whom a team's pitchers struck out",
    "hit_batters": "batters whom he hit with a pitch",
    "fip_points": "13 HR + 3 (BB + HBP) - 2 SO + innings times the season's constant",
    "balls_in_play": "batters faced - SO - BB - HBP - HR",
    "ERA": "earned run average: earned runs per nine innings",
    "WHIP": "walks and hits per inning pitched",
    "FIP": (
        "fielding independent pitching: an ERA from home runs, walks, hit batters and strikeouts "
        "alone. Its constant makes it equal ERA over the AL and NL together"
    ),
    "K/9": "strikeouts per nine innings",
    "BB/9": "walks per nine innings",
    "HR/9": "home runs allowed per nine innings",
}
_TEAMS = {
    "runs per game": "runs scored per game, ties included",
    "runs allowed per game": "runs allowed per game, ties included",
    "run differential": "runs scored less runs allowed",
    "Pythagorean": "the win percentage that a team's runs and runs allowed would suggest",
    "errors": "fielding errors",
    "attendance": (
        "a season's crowd at home, or one game's, wherever it was played. total_by leaves it "
        "unknown for a team's games; standings has the season's"
    ),
    "park_factor": "Lahman's measure of how much the park helps batters, on which 100 is neutral",
    "made_playoffs": "whether it reached the postseason; unknown if there was none, as in 1994",
    "won_division": "whether it won its division; unknown before 1969, and in 1994",
    "won_pennant": "whether it won its league; unknown in 1994",
    "won_world_series": "whether it won the World Series; unknown before 1903, in 1904 and in 1994",
    "payroll": (
        "the sum of its players' salaries; unknown outside 1985-2016, or if fewer than 18 players "
        "are listed"
    ),
}
_HONOURS_AND_PAY = {
    "salary": (
        "his pay in dollars; unknown outside 1985-2016, or if under $50,000, which is a misprint. "
        "If two of his teams list him, it is the larger figure, and his other stint's is unknown"
    ),
    "all_star": (
        "whether he was picked for his leagues' All-Star Game; unknown before 1933, and in a year "
        "with no list, such as 2020"
    ),
    "in_hall_of_fame": "whether he has been inducted into the Hall of Fame as a player",
    "qualified": (
        "whether he played enough for a title: 3.1 plate appearances, or one inning, for each game "
        "of his last team's, up to 162. It is refused for a career"
    ),
    "needed_to_qualify": "the plate appearances, or a pitcher's outs, that it takes to qualify",
}
_ADJUSTED = {
    "OPS+": "OBP and SLG against the league's in his parks; 100 is average, and more is better",
    "wRC+": "runs created against the league's, allowing for his parks; 100 is average",
    "ERA+": "the league's ERA in his parks over his own; 100 is average, and more is better",
    "ERA-": "his ERA over the league's in his parks; 100 is average, and less is better",
    "runs_created": "runs above average by wOBA, plus the league's runs, less the park's help",
    "par_runs_created": "the same for the league's batters but its pitchers, in as many PA",
    "par_times_on_base": "the league's OBP in his parks, times his chances",
    "par_total_bases": "the league's SLG in his parks, times his at-bats",
    "par_earned_runs": "the league's earned runs in as many innings, times the park factor",
}
_GAMES = {
    "date": "the day on which the game began",
    "month": "the month of that day, from 1 to 12",
    "season": "the name that games_of was given for the game's season, if any",
    "season_name": "the name of the game's season, or else the year in which that began",
    "number": "1, or 2 for the second game of a doubleheader",
    "completed": "the day on which a suspended game was finished",
    "home": "the home team's part in the game",
    "visitor": "the visiting team's part in the game",
    "winner": "home or visitor, with any forfeit applied; unknown for a tie or a game to come",
    "neutral_site": "whether games_of was told that neither team was at home",
    "game_id": "the game's date, teams and number, which its two rows share",
    "forfeit": "whether the game was awarded to one side",
    "day_night": "D for a day game, and N for a night game",
    "park": "Retrosheet's code for the park",
    "umpire": "the umpire behind the plate",
    "minutes": "how long the game took",
    "outs": "the outs of both sides together",
    "putouts": "the outs that a side recorded in the field",
    "pitchers_used": "how many pitchers a side used",
    "starter": "the starting pitcher's name",
    "starter_id": "the starting pitcher's id at Retrosheet",
    "lineup": "the starting batters' ids at Retrosheet, in order, with spaces between",
    "game_number": "the game's place among the team's games of that season in the table",
    "opponent": "the other team's code",
    "at_home": "whether the team was at home; unknown at a neutral site",
    "won": "whether the team won; unknown for a tie",
}

MEANINGS: Mapping[str, str] = FrozenMapping(
    _WHO_AND_WHEN | _BATTING | _PITCHING | _TEAMS | _HONOURS_AND_PAY | _ADJUSTED | _GAMES
)


def meaning_of(stat: AnyExpression) -> str:
    """Return what a bundled stat means, or nothing if it is a formula of the user's own."""
    if isinstance(stat._node, ColumnNode):
        return MEANINGS.get(stat._node.name.rpartition(".")[2], "")
    without_side = stat.name.removeprefix("home ").removeprefix("visitor ")
    return MEANINGS.get(stat.name) or MEANINGS.get(without_side, "")
