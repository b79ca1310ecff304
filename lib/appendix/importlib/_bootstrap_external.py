# Added by Krait. A file with no source may hold the bytecode of any version that Krait runs.
def _load_other_version(data: bytes, name: str, path: str) -> object:
    try:
        return _bootstrap._builtin_from_name("_krait_bytecode").load(data, _os.fspath(path))
    except ImportError as error:
        error.name, error.path = name, path
        raise


def _get_sourceless_code(self: SourcelessFileLoader, fullname: str) -> object:
    path = self.get_filename(fullname)
    data = self.get_data(path)
    return _get_native_code(self, fullname) if data[:4] == MAGIC_NUMBER else _load_other_version(data, fullname, path)


_get_native_code = SourcelessFileLoader.get_code
SourcelessFileLoader.get_code = _get_sourceless_code


_get_loadable_file_loaders = _get_supported_file_loaders


def _get_supported_file_loaders() -> "list[tuple[type, list[str]]]":
    """CPython's extension modules come last, so that importing one says why it fails and source beside it wins."""
    return [*_get_loadable_file_loaders(), (ExtensionFileLoader, list(_imp.foreign_suffixes()))]
