"""Read equations back from the HTML that shows them, as a reader with a calculator would."""

import math
import re
from html.parser import HTMLParser


class Element:
    def __init__(self, tag="", attributes=()):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def find(self, class_name):
        """The outermost descendants of this class, or with this tag."""
        elements = [child for child in self.children if isinstance(child, Element)]
        return [found for e in elements for found in ([e] if e.has(class_name) else e.find(class_name))]

    def has(self, class_name):
        return class_name in [self.tag, *self.attributes.get("class", "").split()]

    @property
    def text(self):
        """The text, with scripts as ^{...} and _{...}, a fraction as top / bottom, and X₁ as X1."""
        parts = [child if isinstance(child, str) else child.text for child in self.children]
        inner = (" / " if self.has("fraction") else "").join(parts)
        if self.has("name"):
            return re.sub(r"_\{(\d+)\}$", r"\1", inner)
        return {"sub": f"_{{{inner}}}", "sup": f"^{{{inner}}}"}.get(self.tag, inner)

    @property
    def formula(self):
        """The text as `tests.oracles.formulas` reads it: names in ⟨⟩, and without the words of the lead."""
        parts = [child if isinstance(child, str) else child.formula for child in self.children]
        if self.has("name"):
            return f"⟨{self.text}⟩"
        if self.has("fraction") or self.has("scripts"):
            return ("{{{{{}}}/{{{}}}}}" if self.has("fraction") else "_{{{1}}}^{{{0}}}").format(*parts)
        inner = "" if self.has("lead") or self.has("tag") else "".join(parts)
        return {"sub": f"_{{{inner}}}", "sup": f"^{{{inner}}}"}.get(self.tag, inner)


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element()]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, attributes)
        self.open[-1].children.append(element)
        if tag != "input":
            self.open.append(element)

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html):
    parser = _Parser()
    parser.feed(html)
    return parser.open[0]


def number(text):
    return float(re.sub(r" × 10\^\{(.*)\}", r"e\1", text).replace("−", "-"))


def calculate(text):
    """The value of "a · b + c · d", or of one such sum over another."""
    top, *bottom = (
        sum(math.prod(map(number, term.split(" · "))) for term in side.split(" + "))
        for side in text.split(" / ")
    )
    return top / math.prod(bottom)


def check_equations(html):
    """Assert that each equation's numbers give its result. Return every (symbol, number) that is shown."""
    shown = []
    for equation in parse(html).find("equation"):
        [left], [result] = equation.find("left"), equation.find("result")
        shown.append((left.text, number(result.text)))
        for symbols in equation.find("symbols"):
            numbers = equation.find("numbers")
            values = [each.text for each in (numbers[0].find("quantity") if numbers else [result])]
            names = [each.text for each in symbols.find("quantity")]
            shown += zip(names, map(number, values), strict=True)
            if numbers:
                shapes = [
                    [len(term.find("quantity")) for term in e.find("term")] for e in (symbols, *numbers)
                ]
                assert shapes[0] == shapes[1], equation.text
                # Each of the numbers is rounded to four digits.
                rounding = 5e-4 * (len(values) + 1)
                assert math.isclose(calculate(numbers[0].text), number(result.text), rel_tol=rounding), (
                    equation.text
                )
    return shown
