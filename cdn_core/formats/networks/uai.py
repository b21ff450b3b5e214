"""The format of the UAI inference competitions: a Bayesian or Markov network in bare numbers.

A table runs with its scope's last variable fastest, and in a Bayesian network that one is the child. The file
names nothing, so its variables are X0, X1, ..., their levels 0, 1, ..., and its factors ψ1, ψ2, ....

pyAgrum (up to 3.3 at least) writes a Bayesian network with the first parent fastest instead. Its files are
known by the child's name, in a comment three spaces after every scope. In a Markov network it lists each
scope in no particular order, and a comment before each table gives the variables, the fastest first.
"""

import math
import re

from cdn_core.errors import FormatError
from cdn_core.formats.limits import MAX_NODES, MAX_SCOPE
from cdn_core.formats.networks.network import Network
from cdn_core.formats.networks.scanner import Scanner
from cdn_core.models.markov_network import MarkovNetwork, Potential
from cdn_core.models.ordinal import MAX_LEVELS, VariableType

_COMMENTS = re.compile("#.*+")
_AGRUM_SCOPE = re.compile(r"^\d++(?: \d++)++   # [^|\n]++$", re.MULTILINE)
_AGRUM_MARKOV = re.compile(r"^\d++ # nbr Factors", re.MULTILINE)
_AGRUM_AXES = re.compile(r"^\d++ # \{([\d, ]*+)\}", re.MULTILINE)
_KIND = re.compile("BAYES|MARKOV", re.IGNORECASE)
_WHOLE = re.compile(r"\d{1,12}+(?!\S)")


def read_uai(text: str) -> Network:
    """The network in a UAI text."""
    scanner = Scanner(text, _COMMENTS)
    builder = scanner.builder
    is_bayesian = scanner.expect(_KIND, "BAYES or MARKOV")[0].upper() == "BAYES"
    count = _whole(scanner, "the number of variables", 1, MAX_NODES)
    for k in range(count):
        at, size = scanner.at, _whole(scanner, f"the number of levels of X{k}", 1, MAX_LEVELS)
        builder.add_variable(f"X{k}", [str(level) for level in range(size)], at)
    scopes = []
    for k in range(1, _whole(scanner, "the number of tables", 0, 2 * MAX_NODES) + 1):
        at = scanner.at
        size = _whole(scanner, f"the number of variables in table {k}", int(is_bayesian), MAX_SCOPE)
        scopes.append([f"X{_whole(scanner, f'a variable of table {k}', 0, count - 1)}" for _ in range(size)])
        builder.shape(scopes[-1], at)
    orders = _agrum_orders(text, scopes, is_bayesian)
    if orders != scopes:
        builder.notes.append(
            "The comments show that pyAgrum wrote this file, so its tables are read in pyAgrum's order, "
            "which is not the standard one. If another program wrote it, delete the comments."
        )
    factors, constant = {}, 1.0
    for k, scope in enumerate(orders, start=1):
        shape = [len(builder.levels[name]) for name in scope]
        at, cells = scanner.at, math.prod(shape)
        _whole(scanner, f"the number of cells in table {k}", cells, cells)
        words = scanner.expect(re.compile(rf"(?:\S++\s*+){{0,{cells}}}+"), "numbers")[0].split()
        values = builder.numbers(words, cells, f"table {k}", at).reshape(shape)
        if is_bayesian:
            builder.add_table(scope[-1], scope[:-1], values, at)
        elif not values.any():
            raise builder.error(at, f"table {k} is 0 everywhere, so nothing is possible.")
        elif scope:
            factors[f"ψ{k}"] = Potential(scope, values)
        else:
            constant *= float(values)
    if not scanner.ended:
        raise scanner.unexpected("the end of the file, after its last table")
    if is_bayesian:
        return builder.bayesian_network()
    if constant != 1:  # a factor needs a variable, and the normaliser needs the constant
        factors["constant"] = Potential(["X0"], [constant] * len(builder.levels["X0"]))
    types = {name: VariableType(levels, ordered=False) for name, levels in builder.levels.items()}
    return builder.network(MarkovNetwork(factors, types))


def _agrum_orders(text: str, scopes: list[list[str]], is_bayesian: bool) -> list[list[str]]:
    """Each table's variables from slowest to fastest: the scopes themselves, unless pyAgrum wrote them."""
    if is_bayesian and len(_AGRUM_SCOPE.findall(text)) == len(scopes):
        return [[*scope[-2::-1], scope[-1]] for scope in scopes]
    if is_bayesian or not _AGRUM_MARKOV.search(text):
        return scopes
    orders = [[f"X{k}" for k in axes.replace(",", " ").split()[::-1]] for axes in _AGRUM_AXES.findall(text)]
    if list(map(sorted, orders)) != list(map(sorted, scopes)):
        raise FormatError(
            "pyAgrum wrote this file, so each table needs the comment that lists its variables, such as "
            "'6 # {0, 1}'. If the tables are in the standard order, delete the comment 'nbr Factors'."
        )
    return orders


def _whole(scanner: Scanner, what: str, least: int, most: int) -> int:
    at, number = scanner.at, int(scanner.expect(_WHOLE, what)[0])
    if not least <= number <= most:
        allowed = f"{least:,}" if least == most else f"from {least:,} to {most:,}"
        raise scanner.builder.error(at, f"{what} must be {allowed}, got {number:,}.")
    return number
