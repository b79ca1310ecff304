"""What the line editor asks of curses, which Krait does not have."""

from _krait_terminfo import error, setupterm, tigetstr, tparm

__all__ = ["error", "setupterm", "tigetstr", "tparm"]
