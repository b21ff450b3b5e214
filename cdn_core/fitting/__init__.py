"""Learning parameters and graphs from data.

What users call is at this level: `fit` and `learn` make a model; `validation`, `baseline`, `claim_tests` and
`mcmc` judge it; `columns` and `matching` say how a table is read. The folders are the stages of the work:

data
    The table as arrays, with its missing values and unseen levels.
marginals
    One variable given its parents.
parameters
    The factors or copulas of a given graph, by maximum likelihood.
structure
    The search for a graph.
"""
