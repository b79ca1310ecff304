"""Importing collections gives this name to _collections_abc, so this file is never run.

It is here for linters. They look for a module's source, and do without only if it is frozen, as it is in CPython.
"""

from _collections_abc import *  # noqa: F403
