"""Structured ranking learning (thesis, section 5.4)."""
