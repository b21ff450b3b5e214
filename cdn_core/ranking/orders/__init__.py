"""Order graphs and their preference CDNs (thesis, section 5.3)."""
