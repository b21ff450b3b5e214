"""For ``panel serve apps/rank.py``."""

from explorer.pages import serve_script

serve_script("rank")
