"""The checks that rules carry: reading them, running them in a worker, and silencing one.

No model is involved, and no check is guessed from prose.
"""
