"""The source of file events that suits this system."""

import sys

if sys.platform == "linux":
    from pi_lsp.system.inotify import Inotify

    FileEvents = Inotify
else:
    from pi_lsp.system.recursive_watch import RecursiveWatch

    FileEvents = RecursiveWatch
