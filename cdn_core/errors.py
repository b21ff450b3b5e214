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
    """A graph that we do not model, such as one with a directed cycle.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.ADMG(["A", "B"], [("A", "B"), ("B", "A")])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    cdn_core.errors.GraphError: The arrows A -> B -> A form a cycle...
    """


class ModelError(CDNError):
    """A factor, marginal or model with invalid parameters.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.Sigmoid(["X"], weights=0)
    Traceback (most recent call last):
    cdn_core.errors.ModelError: Sigmoid factor on X: weights must be finite and above 0, got 0.0.
    """


class QueryError(CDNError):
    """A question that cannot be answered: unknown names, NaN, or a condition of probability zero.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.CDN([cdn.Sigmoid(["X"])]).cdf({"Y": 0})  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    cdn_core.errors.QueryError: There is no variable named "Y"...
    """


class TooWideError(QueryError):
    """A query whose exact answer would cost more than the stated limit.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> from itertools import combinations
    >>> model = cdn.CDN([cdn.Sigmoid(pair) for pair in combinations("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 2)])
    >>> model.pdf(dict.fromkeys(model.variables, 0))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    cdn_core.errors.TooWideError: This query is too wide to answer exactly: it has width 25...
    """


class SingularError(QueryError):
    """A density was asked of variables that have none.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.CDN([cdn.Minimum(["X", "Y"])]).pdf({"X": 0, "Y": 0})  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    cdn_core.errors.SingularError: X and Y share a minimum factor...
    """


class ImpossibleEvidenceError(QueryError):
    """Beliefs were asked given evidence that cannot hold.

    Parameters
    ----------
    message
        The conditions that conflict, in words.
    variables
        Their variables.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> cdn.CDN([cdn.Table(["A", "B"], [[0.5, 0], [0, 0.5]])]).beliefs({"A": 0, "B": 1})
    Traceback (most recent call last):
    cdn_core.errors.ImpossibleEvidenceError: A = 0 and B = 1 cannot both hold.
    """

    def __init__(self, message: str, variables: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.variables = variables


class FormatError(CDNError):
    """A text, file or link that cannot be read.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> try:
    ...     cdn.parse_graph("dag { A -> }")
    ... except cdn.FormatError as error:
    ...     print(error)
    Line 1, column 12: expected a name or a group after '->'.
    """


class DataError(CDNError):
    """A table that cannot be used as it is.

    Examples
    --------
    >>> import cdn_core as cdn
    >>> import pandas as pd
    >>> cdn.fit(cdn.parse_graph("A -> B"), pd.DataFrame({"A": [1.0, 2.0]}))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    cdn_core.errors.DataError: No column matches 'B'...
    """
