"""Files of networks with tables, from other programs: a reader for each format, and what they share."""
