"""Installing a browser from Debian's packages."""

import os
import shutil
import subprocess


def try_to_install(*packages):
    """Do nothing unless this is root on a system with apt."""
    if hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", *packages], check=False)
