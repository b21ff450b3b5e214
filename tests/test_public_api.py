"""Every exported name explains its parameters and has an example, which the doctests run."""

import doctest
import inspect
import re
from typing import get_origin

import pytest

import cdn_core as cdn

EXPORTED = {
    f"{package.__name__}.{name}": value
    for package in (cdn, cdn.ranking)
    for name in package.__all__
    if callable(value := getattr(package, name)) and not get_origin(value)  # a type alias has no docstring
}


def parameters_of(value):
    """What a user passes to it: nothing for an error, or for a class that is only a base."""
    if inspect.isclass(value) and (
        issubclass(value, Exception) or inspect.isabstract(value) or vars(value).get("_is_protocol")
    ):
        return set()
    return set(inspect.signature(value).parameters)


def explained_in(value):
    """The names under Parameters or, for a class, Attributes."""
    titles = "Parameters|Attributes" if inspect.isclass(value) else "Parameters"
    sections = re.findall(
        rf"(?ms)^(?:{titles})\n-+\n(.*?)(?=^\S[^\n]*\n-+$|\Z)", inspect.cleandoc(value.__doc__)
    )
    return set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\S[^:\n]*", "".join(sections)))))


@pytest.mark.parametrize("name", EXPORTED)
def test_it_explains_every_parameter(name):
    value = EXPORTED[name]
    assert parameters_of(value) - explained_in(value) == set()


@pytest.mark.parametrize("name", EXPORTED)
def test_it_has_an_example(name):
    assert doctest.DocTestParser().get_examples(EXPORTED[name].__doc__)
