"""The equivalent views of a graph, as diagrams. `cdn_core.graphs.views` is the way in."""
