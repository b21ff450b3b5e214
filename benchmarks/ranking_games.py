"""Skill rating: error, log loss, Brier score, calibration and speed, beside Elo and the `trueskill` package.

    python -m benchmarks.ranking_games DATA [--ablation] [--seeds 101 102 103] [--only football|teams|scores]

DATA holds games/football.csv.gz (martj42/international_results, CC0). Each game is predicted and then
taken in; the time is CPU time for both. Seeds below 100 were used to choose the constants.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import trueskill
from scipy.stats import spearmanr

from cdn_core import ranking
from cdn_core.formats.ranking.games import read_games
from cdn_core.ranking.skill.chances import Outcome, TrackRecord
from cdn_core.ranking.skill.game import misranked, totals
from cdn_core.ranking.skill.product_update import ProductSkills


class TrueSkill:
    """The `trueskill` package with its defaults. Its leads become chances as ours and Elo's do."""

    def __init__(self) -> None:
        self.ratings: dict[str, trueskill.Rating] = {}
        self.newcomer = trueskill.Rating()
        self.record = TrackRecord()

    def performance(self, team: Iterable[str]) -> tuple[float, float]:
        rated = [self.ratings.get(player, self.newcomer) for player in team]
        return sum(one.mu for one in rated), sum(one.sigma**2 + trueskill.BETA**2 for one in rated)

    def chances(self, first: Iterable[str], second: Iterable[str]) -> ranking.Chances:
        return self.record.chances(self.performance(first), self.performance(second))

    def predict(self, teams: ranking.Game) -> list[float]:
        return [self.performance(team)[0] for team in teams]

    def update(self, game: ranking.Game) -> None:
        self.record.add(Outcome(game), [self.performance(team) for team in game])
        teams = [[self.ratings.get(player, self.newcomer) for player in team] for team in game]
        for team, rated in zip(game, trueskill.rate(teams, [-total for total in totals(game)]), strict=True):
            self.ratings.update(zip(team, rated, strict=True))


def one_repair(**repair: bool) -> ranking.SkillModel:
    model = ranking.SkillModel("thesis")
    model._rule = ProductSkills(**repair)
    return model


Models = dict[str, Callable[[], Any]]
MAIN: Models = {
    "conditional (default)": ranking.SkillModel,
    "Elo, tuned": ranking.TunedElo,
    "trueskill": TrueSkill,
}
PRODUCTS: Models = {name: partial(ranking.SkillModel, name) for name in ("thesis", "tempered")}
HALF_REPAIRED: Models = {"thesis, tempered only": partial(one_repair, tempered=True)}


def results_only(games: Sequence[ranking.Game]) -> list[ranking.Game]:
    """The same games, with a score of 1 for the winners and 0 for the others."""
    won = ([float(total == max(totals(game))) for total in totals(game)] for game in games)
    return [list(map(dict.fromkeys, game, scores)) for game, scores in zip(games, won, strict=True)]


def team_games(
    seed: int,
    sizes: tuple[int, int] = (1, 4),
    mean: float = 3,
    spread: float = 1,
    noise: float = 0.5,
    teams: int = 2,
    margins: bool = False,
    averaged: bool = False,
) -> list[ranking.Game]:
    """1,500 games among 60 players with normal skills. A team's score is its rank, or its performance."""
    rng = np.random.default_rng(seed)
    skill, games = rng.normal(mean, spread, 60), []
    for _ in range(1500):
        ends = np.cumsum(rng.integers(sizes[0], sizes[1] + 1, teams))
        sides = np.split(rng.permutation(60), ends)[:-1]
        combine = np.mean if averaged else np.sum
        scores = np.array([combine(rng.normal(skill[side], noise)) for side in sides])
        scores = scores if margins else scores.argsort().argsort()
        shares = zip(sides, scores.tolist(), strict=True)
        games.append([dict.fromkeys(map(str, side), score / len(side)) for side, score in shares])
    return games


TEAM_GAMES: dict[str, dict[str, Any]] = {
    "1 to 4 a side, skills N(3, 1) add": {},
    "1 to 4 a side, skills N(0, 1) add": {"mean": 0},
    "1 to 4 a side, skills N(1, 1) add, noise 1": {"mean": 1, "noise": 1},
    "1 to 4 a side, skills average": {"averaged": True},
    "1 to 4 a side, margins known": {"mean": 1, "noise": 1, "margins": True},
    "Three teams of 1 to 4": {"mean": 1, "teams": 3},
    "4 against 4": {"sizes": (4, 4)},
    "Pure noise, 2 against 2": {"sizes": (2, 2), "spread": 0},
}


def run(model: Any, games: Sequence[ranking.Game]) -> tuple[dict[str, float], ranking.Forecasts]:
    outcomes, predictions, chances = list(map(Outcome, games)), [], []
    start = time.process_time()
    for game, outcome in zip(games, outcomes, strict=True):
        predictions.append(model.predict(game))
        chances += [model.chances(game[one], game[other]) for one, other in outcome.pairs]
        model.update(game)
    rate = len(games) / (time.process_time() - start)
    errors = np.array(list(map(misranked, map(totals, games), predictions)), dtype=float)
    forecasts = ranking.Forecasts(np.array(chances), np.concatenate([each.results for each in outcomes]))
    bins = forecasts.reliability()
    figures = {
        "error %": 100 * np.nanmean(errors),
        "log loss": forecasts.log_loss,
        "Brier": forecasts.brier,
        "calibration gap %": 100 * np.average(abs(bins.predicted - bins.observed), weights=bins.forecasts),
        "mean |win - loss| %": 100 * np.abs(forecasts.chances @ [1, 0, -1]).mean(),
        "games/s": round(rate),
    }
    if isinstance(model, ranking.SkillModel):
        board = model.leaderboard()
        figures["Spearman of skill and games"] = spearmanr(board.skill, board.games).statistic
    return figures, forecasts


def table(title: str, seasons: Sequence[Sequence[ranking.Game]], models: Models, bins: bool = False) -> None:
    """Print each model's mean figures over the seasons and, with ``bins``, its reliability in the first."""
    runs = {name: [run(make(), games) for games in seasons] for name, make in models.items()}
    means = {name: pd.DataFrame([figures for figures, _ in found]).mean() for name, found in runs.items()}
    print(f"\n{title}: {len(seasons)} x {len(seasons[0]):,} games")
    print(pd.DataFrame(means).T.round(4).to_string(), flush=True)
    for draws in (False, True) if bins else ():
        tables = {name: runs[name][0][1].reliability(draws) for name in MAIN}
        print("Draws" if draws else "Wins", pd.concat(tables, axis=1).round(3).to_string(), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ablation", action="store_true", help="also run the product updates")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--only", choices=["football", "teams", "scores"])
    arguments = parser.parse_args()
    if arguments.only in (None, "football"):
        football = list(read_games(arguments.data / "games" / "football.csv.gz").value.values())
        others = {"Elo, K = 32": ranking.Elo} | (PRODUCTS | HALF_REPAIRED if arguments.ablation else {})
        table("Football", [football], MAIN | others, bins=True)
        table("Football without goals", [results_only(football)], {"conditional": ranking.SkillModel})
    if arguments.only in (None, "teams"):
        for title, options in TEAM_GAMES.items():
            table(title, [team_games(seed, **options) for seed in arguments.seeds], MAIN)
    if arguments.only in (None, "scores"):
        products = PRODUCTS if arguments.ablation else {}
        for teams, size in [(2, 8), (8, 1)]:
            games = ranking.simulated_games(2000, 200, teams, size, rng=arguments.seeds[0])
            table(f"Players' scores, {teams} teams of {size}", [games], MAIN | products)
        for size in (64, 512):
            games = ranking.simulated_games(300, 4 * size, 2, size, rng=arguments.seeds[0])
            table(f"2 teams of {size}", [games], {"conditional (default)": ranking.SkillModel} | products)


if __name__ == "__main__":
    main()
