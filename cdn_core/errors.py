"""The errors that bad input raises. Each names the offending thing and what would be accepted."""


class CDNError(ValueError):
    """The base of every error that the library raises on purpose.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> try:
    ...     cdn.Gumbel(["X", "Y"], eta=2)
    ... except cdn.CDNError as error:
    ...     print(error)
    Gumbel factor on X, Y: eta must be above 0 and at most 1, got 2.0.
    """


class GraphError(CDNError):
    """A graph that we do not model, such as one with a directed cycle."""


class ModelError(CDNError):
    """A factor, marginal or model with invalid parameters."""


class QueryError(CDNError):
    """A question that cannot be answered: unknown names, NaN, or a condition of probability zero."""


class TooWideError(QueryError):
    """A query whose exact answer would cost more than the stated limit."""


class SingularError(QueryError):
    """A density was asked of variables that have none."""


class FormatError(CDNError):
    """A text, file or link that cannot be read."""


class DataError(CDNError):
    """A table that cannot be used as it is."""
