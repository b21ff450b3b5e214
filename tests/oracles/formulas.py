"""A calculator for printed formulas, which knows the usual notation and nothing of our models."""

import math
import re

from scipy import stats

_TOKEN = re.compile(r"⟨.*?⟩|\d+|exp|ln|min|\S")
_CLOSING = {"(": ")", "{": "}"}
_KNOWN = {
    "e": math.e,
    "exp": math.exp,
    "ln": math.log,
    "min": lambda *values: min(values),
    "Φ": stats.norm.cdf,
    "Φ^{−1}": stats.norm.ppf,
}


def evaluate(text, symbols):
    """The value of a formula. ``symbols`` holds numbers and functions, by keys such as "w_{X}" and "X"."""
    reader = _Reader(_TOKEN.findall(text), _KNOWN | symbols)
    value = reader.sum()
    assert not reader.tokens, f"{''.join(reader.tokens)} is left over in {text}"
    return value


def names_in(text):
    return re.findall("⟨(.*?)⟩", text)


def spelled_out(text):
    """The same formula with u₁ as the u of X1."""
    return re.sub(r"(?<=\w)_\{([\d,]+)\}", lambda m: "_{" + re.sub(r"\d+", r"⟨X\g<0>⟩", m[1]) + "}", text)


class _Reader:
    def __init__(self, tokens, symbols):
        self.tokens, self.symbols = tokens, symbols

    def take(self, *choices):
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in choices else None

    def sum(self):
        total = -self.product() if self.take("−") else self.product()
        while sign := self.take("+", "−"):
            total += self.product() * (1 if sign == "+" else -1)
        return total

    def product(self):
        value = self.power()
        while self.tokens and self.tokens[0] not in "+−,)}":
            value = value / self.power() if self.take("/") else value * self.power()
        return value

    def power(self):
        value = self.atom()
        return value ** self.atom() if self.take("^") else value

    def atom(self):
        token = self.tokens.pop(0)
        if token in _CLOSING:
            value = self.sum()
            assert self.take(_CLOSING[token])
            return value
        if token.isdigit():
            return int(token)
        if self.tokens[:1] == ["_"] or (token, self.tokens[:1]) == ("Φ", ["^"]):
            while not token.endswith("}"):
                token += self.tokens.pop(0)
        meaning = self.symbols[re.sub("[⟨⟩]", "", token)]
        if not callable(meaning):
            return meaning
        if not self.take("("):
            return meaning(self.power())
        arguments = [self.sum()]
        while self.take(","):
            arguments.append(self.sum())
        assert self.take(")")
        return meaning(*arguments)
