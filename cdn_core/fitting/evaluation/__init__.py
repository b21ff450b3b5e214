"""The algorithms behind `baseline`, `claim_tests` and `mcmc`, which judge a fit."""
