"""For ``panel serve apps/explore.py``."""

from explorer.pages import serve_script

serve_script("explore")
