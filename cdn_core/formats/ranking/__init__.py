"""Readers of order graphs, game results, judged documents and measured sequences."""
