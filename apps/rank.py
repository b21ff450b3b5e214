"""For ``panel serve apps/rank.py``."""

from explorer.pages.server import serve_script

serve_script("rank")
