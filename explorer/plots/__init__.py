"""Figures. They draw arrays and compute nothing."""
