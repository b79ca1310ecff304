# Added by Krait. The module has just replaced itself, which a linter that reads this file can't see.
from _pydecimal import *  # noqa: F403
