# Added by Krait, so that code of Python 3.14 can import string.templatelib.
__path__ = [__file__.rpartition("/")[0] + "/_krait/string"]
