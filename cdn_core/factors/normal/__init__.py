"""Normal probabilities in logs, with relative accuracy in every tail."""
