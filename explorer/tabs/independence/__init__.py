"""The Independence tab: a picture of the claim, its reason, and the list of all that the graph implies."""
