"""The search for a graph: a sparse one in `graph_search`, and from it a denser one that predicts better."""
