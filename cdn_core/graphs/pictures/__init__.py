"""Pictures of graphs: what to draw, where to put it, and its SVG and TikZ forms."""
