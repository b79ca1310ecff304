# Added by Krait: these are native in CPython.
from _krait.unbound import unbound as _unbound

getcontext, setcontext, localcontext = (_unbound(each, "decimal") for each in (getcontext, setcontext, localcontext))
