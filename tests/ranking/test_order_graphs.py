"""Preference CDNs against the closed forms and against choix."""

from itertools import combinations, pairwise, permutations, product

import choix
import numpy as np
import pytest
from scipy.special import expit

import cdn_core as cdn
from cdn_core import ranking

SCORES = dict(zip("abcde", [0.3, -1.2, 2.0, 0.0, 0.9], strict=True))
PARTIAL = ranking.OrderGraph([("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")], items="e")


def complete(items):
    return ranking.OrderGraph(pairwise(items))


def cdf_at_margins(order, model):
    return ranking.preference_cdn(order, model).cdf(ranking.preference_margins(order, SCORES))


@pytest.mark.parametrize("items", ["ab", "cab", "edcba", "bdace"])
def test_complete_orderings_match_choix(items):
    indices, parameters = ["abcde".index(item) for item in items], np.array(list(SCORES.values()))
    plackett_luce = choix.log_likelihood_rankings([indices], parameters)
    bradley_terry = choix.log_likelihood_pairwise(list(combinations(indices, 2)), parameters)
    for model, expected in [("plackett-luce", plackett_luce), ("bradley-terry", bradley_terry)]:
        assert np.log(ranking.order_probability(complete(items), SCORES, model)) == pytest.approx(expected)


def test_plackett_luce_is_a_distribution_over_orderings_and_bradley_terry_is_not():
    def total(model):
        return sum(ranking.order_probability(complete(order), SCORES, model) for order in permutations("abc"))

    assert total("plackett-luce") == pytest.approx(1)
    assert total("bradley-terry") < 0.99  # The rest goes to cyclic preferences.


def test_a_partial_ordering_matches_the_closed_forms():
    assert set(PARTIAL.preferences) == {*PARTIAL.edges, ("a", "d")}
    margins = np.array([SCORES[winner] - SCORES[loser] for winner, loser in PARTIAL.preferences])
    worth = {item: np.exp(score) for item, score in SCORES.items()}
    expected = {
        "bradley-terry": expit(margins).prod(),
        "plackett-luce": np.prod([worth[top[0]] / sum(map(worth.get, top)) for top in ("abcd", "bd", "cd")]),
        "all-pairs": np.prod([1 / (1 + one + other) for one, other in combinations(np.exp(-margins), 2)]),
    }
    for model, probability in expected.items():
        assert cdf_at_margins(PARTIAL, model) == pytest.approx(probability)


def every_order(items):
    pairs = list(combinations(items, 2))
    for kept in product([False, True], repeat=len(pairs)):
        yield ranking.OrderGraph(
            [pair for pair, keep in zip(pairs, kept, strict=True) if keep], sorted(items)
        )


def test_plackett_luce_adds_up_the_permutations_that_agree():
    parameters = np.array(list(SCORES.values()))
    chance = {
        "".join("abcde"[i] for i in ranks): np.exp(choix.log_likelihood_rankings([ranks], parameters))
        for ranks in permutations(range(5))
    }
    for order in every_order("dbeac"):
        agreeing = [
            p for ranks, p in chance.items() if all(ranks.find(a) < ranks.find(b) for a, b in order.edges)
        ]
        assert ranking.order_probability(order, SCORES, "plackett-luce") == pytest.approx(sum(agreeing))


def test_the_plackett_luce_cdn_is_exact_unless_an_item_is_below_two_unordered_ones():
    for order in list(every_order("dbac"))[1:]:
        prefers = set(order.preferences)
        forest = all(
            (a, b) in prefers or (b, a) in prefers for (a, c), (b, d) in combinations(prefers, 2) if c == d
        )
        exact = ranking.order_probability(order, SCORES, "plackett-luce")
        assert (cdf_at_margins(order, "plackett-luce") == pytest.approx(exact)) == forest


def test_bradley_terry_adds_up_the_tournaments_that_agree_and_all_pairs_is_its_product():
    tournaments = list(product(*(((a, b), (b, a)) for a, b in combinations("abcd", 2))))
    chances = [np.prod([expit(SCORES[a] - SCORES[b]) for a, b in games]) for games in tournaments]
    for order in every_order("dbac"):
        agree = [set(order.preferences) <= set(games) for games in tournaments]
        assert ranking.order_probability(order, SCORES) == pytest.approx(np.dot(agree, chances))
        odds = [np.exp(SCORES[b] - SCORES[a]) for a, b in order.preferences]
        expected = np.prod([1 / (1 + sum(two)) for two in combinations(odds, min(len(odds), 2))])
        assert ranking.order_probability(order, SCORES, "all-pairs") == pytest.approx(expected)


def test_plackett_luce_at_its_limits():
    def last_of(count):
        order = ranking.OrderGraph([(f"i{n}", "z") for n in range(count)])
        return ranking.order_probability(order, dict.fromkeys(order.items, 900), "plackett-luce")

    assert last_of(12) == pytest.approx(1 / 13)
    with pytest.raises(cdn.ModelError, match="30,000 terms"):
        last_of(13)
    assert ranking.order_probability(ranking.OrderGraph(), {}, "plackett-luce") == 1


def test_the_models_differ_in_which_preferences_are_independent():
    def independent(model, one, other):
        return bool(cdn.independent(ranking.preference_cdn(complete("abc"), model), [one], [other]))

    assert independent("bradley-terry", "a≻b", "a≻c")
    assert independent("plackett-luce", "a≻b", "b≻c")
    assert not independent("plackett-luce", "a≻b", "a≻c")
    assert not independent("all-pairs", "a≻b", "b≻c")


@pytest.mark.parametrize("model", ranking.ORDER_MODELS)
def test_no_preference_is_certain_and_one_is_logistic(model):
    assert ranking.order_probability(ranking.OrderGraph(items="a"), SCORES, model) == 1
    assert ranking.order_probability(complete("ab"), SCORES, model) == pytest.approx(expit(1.5))


def test_names_that_would_collide_get_their_own_variables():
    order = ranking.OrderGraph([("a≻b", "c"), ("a", "b≻c")])
    assert len(ranking.preference_cdn(order).variables) == 2


def test_bad_input_is_named():
    with pytest.raises(cdn.GraphError, match="cycle"):
        complete("aba")
    with pytest.raises(cdn.QueryError, match="none for z"):
        ranking.order_probability(complete("az"), SCORES)
    with pytest.raises(cdn.ModelError, match="plackett-luce"):
        ranking.preference_cdn(PARTIAL, "thurstone")
    with pytest.raises(cdn.ModelError, match="limit"):
        ranking.preference_cdn(complete(map(str, range(20))), "all-pairs")


@pytest.mark.parametrize("model", ranking.ORDER_MODELS)
@pytest.mark.parametrize("item", "abe")
def test_a_profile_is_the_probability_at_each_score(model, item):
    values = [-3, 0.4, 7]
    one_by_one = [ranking.order_probability(PARTIAL, {**SCORES, item: value}, model) for value in values]
    assert ranking.probability_profile(PARTIAL, SCORES, item, values, model) == pytest.approx(one_by_one)
    with pytest.raises(cdn.CDNError, match='"z"'):
        ranking.probability_profile(PARTIAL, SCORES, "z", values, model)
