"""STORMSeq: learning a motif from orderings of sequences (thesis, section 5.5)."""
