"""For ``panel serve apps/explore.py``."""

from explorer.pages.server import serve_script

serve_script("explore")
