"""The readers of graph texts, one for each syntax. `cdn_core.formats.graph_text` chooses among them."""
