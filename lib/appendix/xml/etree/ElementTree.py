# Added by Krait: this is native in CPython.
from _krait.unbound import unbound as _unbound

SubElement = _unbound(SubElement, __name__)
