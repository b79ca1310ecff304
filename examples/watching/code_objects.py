"""Code is an object. A .pyc file is one, saved."""

import marshal

code = compile("area = width * 3", "<example>", "exec")
print(code.co_names)  # the names that it uses
print(code.co_consts)  # and its constants

saved = marshal.dumps(code)  # a .pyc, but for the header
loaded = marshal.loads(saved)
print(loaded.co_code == code.co_code)

names = {"width": 14}
eval(loaded, names)  # code needs a frame to run
print(names["area"])
