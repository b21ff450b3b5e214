"""The search for a graph: first its arrows, then its bidirected edges."""
