"""Skill rating: prediction error and games a second, beside Elo and the `trueskill` package.

    python -m benchmarks.ranking_games DATA [--ablation]

DATA holds games/football.csv.gz (martj42/international_results, CC0). Each game is predicted and then
taken in; the time is CPU time for both.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trueskill
from scipy.stats import spearmanr

from cdn_core import ranking
from cdn_core.formats.ranking.games import read_games
from cdn_core.ranking.skill.game import misranked, totals
from cdn_core.ranking.skill.product_update import ProductSkills


class TrueSkill:
    """The `trueskill` package with its defaults, behind our interface."""

    def __init__(self) -> None:
        self.ratings: dict[str, trueskill.Rating] = {}
        self.newcomer = trueskill.Rating()

    def predict(self, teams: ranking.Game) -> list[float]:
        return [sum(self.ratings.get(player, self.newcomer).mu for player in team) for team in teams]

    def update(self, game: ranking.Game) -> None:
        teams = [[self.ratings.get(player, self.newcomer) for player in team] for team in game]
        for team, rated in zip(game, trueskill.rate(teams, [-total for total in totals(game)]), strict=True):
            self.ratings.update(zip(team, rated, strict=True))


def one_repair(**repair: bool) -> ranking.SkillModel:
    model = ranking.SkillModel("thesis")
    model._rule = ProductSkills(**repair)
    return model


Models = dict[str, Callable[[], Any]]
MAIN: Models = {"conditional (default)": ranking.SkillModel, "Elo": ranking.Elo, "trueskill": TrueSkill}
PRODUCTS: Models = {name: partial(ranking.SkillModel, name) for name in ("thesis", "tempered")}
HALF_REPAIRED: Models = {"thesis, tempered only": partial(one_repair, tempered=True)}


def results_only(games: Sequence[ranking.Game]) -> list[ranking.Game]:
    """The same games, with a score of 1 for the winners and 0 for the others."""
    won = ([float(total == max(totals(game))) for total in totals(game)] for game in games)
    return [list(map(dict.fromkeys, game, scores)) for game, scores in zip(games, won, strict=True)]


def table(title: str, games: Sequence[ranking.Game], models: Models) -> None:
    print(f"\n{title}: {len(games):,} games\n{'':24}  error %  games/s  Spearman of skill and games played")
    for name, make in models.items():
        model, predictions, start = make(), [], time.process_time()
        for game in games:
            predictions.append(model.predict(game))
            model.update(game)
        rate = len(games) / (time.process_time() - start)
        errors = np.array(list(map(misranked, map(totals, games), predictions)), dtype=float)
        board = model.leaderboard() if isinstance(model, ranking.SkillModel) else None
        bias = "" if board is None else f"{spearmanr(board.skill, board.games).statistic:6.2f}"
        print(f"{name:24}{100 * np.nanmean(errors):9.2f}{rate:9,.0f}{bias}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ablation", action="store_true", help="also run the product updates on football")
    arguments = parser.parse_args()
    football = list(read_games(arguments.data / "games" / "football.csv.gz").value.values())
    table("Football", football, MAIN | (PRODUCTS | HALF_REPAIRED if arguments.ablation else {}))
    table("Football, results without goals", results_only(football), {"conditional": ranking.SkillModel})
    for teams, size in [(2, 8), (8, 1)]:
        games = ranking.simulated_games(2000, 200, teams, size, rng=1)
        table(f"Simulated, {teams} teams of {size}", games, MAIN | PRODUCTS)
    for size in (64, 512):
        games = ranking.simulated_games(300, 4 * size, 2, size, rng=1)
        models = {"conditional (default)": ranking.SkillModel, "thesis": PRODUCTS["thesis"]}
        table(f"Simulated, 2 teams of {size}", games, models)


if __name__ == "__main__":
    main()
