"""Fitting and choosing one variable's distribution given its parents."""
