"""The skill update for games in which only the teams have scores, and their players' skills add:

    a team's performance = the game's level + the sum over its players of (B + S_k + noise).

B is what an average player adds. It cancels between teams of one size, and is learned from the others: near
0 if numbers are no help, and large if they decide the game. Two teams' skills and the lead Y of one over the
other are jointly Gaussian. By margins, each skill becomes its conditional given Y = the margin. By results it
becomes the Gaussian with the moments of its conditional given Y > 0, as in TrueSkill; a draw is Y = 0.
That matters where the favourite nearly always wins, since an expected win then says almost nothing.

Among more teams, each is updated by the average of its pairings, counted as often as they are worth
independent games. Time is linear in the players and quadratic in the teams.
"""

from collections.abc import Collection, Sequence
from itertools import combinations
from math import copysign, erfc, exp, inf, pi, sqrt

from cdn_core.ranking.skill.chances import Prediction
from cdn_core.ranking.skill.game import Game, Player
from cdn_core.ranking.skill.skill_filter import CLIP, SkillFilter

DRIFT = 0.0003
"""The variance by which a skill may change in one game, as a share of a newcomer's."""
AVERAGE_VARIANCE = 4.0
"""The variance of B at first, as a multiple of a newcomer's."""

_MAX_UPSET = 30.0


class AdditiveFilter(SkillFilter):
    """Skills that add up to a team's strength, learned from margins or from results alone."""

    def __init__(self, variance: float, by_margin: bool) -> None:
        super().__init__(variance, DRIFT * variance)
        self.by_margin = by_margin
        self.average_player = (0.0, AVERAGE_VARIANCE * variance)
        self.averaged = self.uneven = False

    def averaging(self) -> "AdditiveFilter":
        """A copy in which a team is as strong as its mean player: the same, until teams are uneven."""
        twin = self.copy()
        twin.averaged, twin.average_player = True, (0.0, 0.0)
        return twin

    def predict(self, team: Collection[Player], mean_score: float) -> Prediction:
        mean, variance = super().predict(team, mean_score)
        return (mean / len(team), variance / len(team) ** 2) if self.averaged else (mean, variance)

    def team_noise(self, size: int) -> float:
        return size

    @property
    def variant(self) -> str:
        seen = "the margin" if self.by_margin else "only who won"
        return f"{'averaged' if self.averaged else 'summed'} skills, given {seen}"

    @property
    def unit(self) -> float:
        return 1.0 if self.by_margin else self.noise

    def average(self, mean_score: float) -> float:
        return self.unit * self.average_player[0] if self.uneven else mean_score

    def update(self, game: Game, totals: Sequence[float]) -> None:
        """Take in a game, given its teams' totals."""
        skills, count = self.skills, len(game)
        worth, doubt = self.average_player
        known = [[skills.get(player, self.newcomer) for player in team] for team in game]
        shares = [1 / len(team) if self.averaged else 1.0 for team in game]
        means, variances, noises = [], [], []
        for share, members in zip(shares, known, strict=True):
            means.append(share * sum([worth + mean for mean, _ in members]))
            variances.append(share * share * sum([variance for _, variance in members]))
            noises.append(share * share * len(members))
        slopes, informations = [0.0] * count, [0.0] * count
        worth_slope = worth_information = 0.0
        most = CLIP * self.noise or inf
        for one, other in combinations(range(count), 2):
            extra = 0 if self.averaged else len(game[one]) - len(game[other])
            variance = variances[one] + variances[other] + noises[one] + noises[other]
            slope, information = self._evidence(
                totals[one] - totals[other], means[one] - means[other], variance + extra**2 * doubt, most
            )
            slopes[one] += slope
            slopes[other] -= slope
            informations[one] += information
            informations[other] += information
            worth_slope += extra * slope
            worth_information += extra**2 * information
            self.uneven |= extra != 0
        # A team's pairings share its noise, so a margin is worth 2 / n games, and a result 3 / (n + 1).
        repeats = (count - 1) * (2 / count if self.by_margin else 3 / (count + 1))
        for number, team in enumerate(game):
            information = informations[number] / (count - 1)
            weight = repeats / (1 + (repeats - 1) * variances[number] * information)
            slope, information = (
                shares[number] * slopes[number] / (count - 1),
                shares[number] ** 2 * information,
            )
            for player, (mean, variance) in zip(team, known[number], strict=True):
                gain = weight * variance
                skills[player] = mean + gain * slope, variance - gain * variance * information + self.drift
        if worth_information:
            gain = doubt / (count * (count - 1) / 2)
            doubt += self.drift - gain * doubt * worth_information
            self.average_player = worth + gain * worth_slope, doubt

    def _evidence(self, margin: float, lead: float, variance: float, most: float) -> tuple[float, float]:
        """The slope of a pairing's log likelihood in the expected lead, and minus its curvature."""
        deviation = sqrt(variance)
        if self.by_margin:
            surprise = min(abs(margin - lead) / deviation, most)
            self.measure(surprise)
            return copysign(surprise, margin - lead) / deviation, 1 / variance
        # Results have no scale, so skills take the one at which leads are as large as the margins.
        self.measure(abs(margin) / sqrt(variance + lead * lead))
        if margin == 0:
            return -lead / variance, 1 / variance
        z = max((lead if margin > 0 else -lead) / deviation, -_MAX_UPSET)
        hazard = sqrt(2 / pi) * exp(-z * z / 2) / erfc(-z / sqrt(2))
        return copysign(hazard, margin) / deviation, hazard * (hazard + z) / variance
