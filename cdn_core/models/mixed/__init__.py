"""Mixed CDNs: a distribution for every bidirected graph and ADMG (Silva, Blundell and Teh, 2011)."""
