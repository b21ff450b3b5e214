"""Graphs as values, and what follows from their structure alone."""
