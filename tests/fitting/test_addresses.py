"""The manual names these functions by their modules, so programs import them from there."""

from importlib import import_module

import pytest


@pytest.mark.parametrize(
    "address", ["columns.infer_columns", "matching.suggest_columns", "baseline.fit_baseline", "fit.fit"]
)
def test_a_function_is_where_the_manual_says(address):
    module, name = f"cdn_core.fitting.{address}".rsplit(".", 1)
    assert getattr(import_module(module), name).__module__ == module
