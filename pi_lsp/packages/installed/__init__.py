"""One finder for each ecosystem. They read files, and run nothing.

To add one, write its `find` and give it a row in `packages/finding.py`.
"""
