"""Distributions built from graphs and factors, and the questions they answer."""
