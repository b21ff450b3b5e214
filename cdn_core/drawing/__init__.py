"""Pictures of graphs (layout, equivalent views, SVG, TikZ) and the grids that plots of a model show."""
