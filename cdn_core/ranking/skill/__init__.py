"""Skill in team games (thesis, section 5.2)."""
