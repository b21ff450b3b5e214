"""The readers and writers of graph texts. `cdn_core.formats.graph_text` is their public face."""
