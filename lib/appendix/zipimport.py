# Added by Krait. A member with no source beside it may hold the bytecode of any version that Krait runs.
_unmarshal_native_code = _unmarshal_code


def _unmarshal_code(self: zipimporter, pathname: str, fullpath: str, fullname: str, data: bytes) -> object:
    if data[:4] == _bootstrap_external.MAGIC_NUMBER or fullpath[:-1] in self._get_files():
        return _unmarshal_native_code(self, pathname, fullpath, fullname, data)
    return _bootstrap_external._load_other_version(data, fullname, pathname)
