# Added by Krait. The classes above leave it to reference counts to close a socket when its last user lets go, so here
# its users are counted.
from weakref import WeakKeyDictionary as _WeakKeyDictionary

_user_counts = _WeakKeyDictionary()


def _count_users(cls):
    # type: (type) -> None
    start, close = cls.__init__.im_func, cls.close.im_func

    def __init__(self, *args, **keywords):
        # type: (object, object, object) -> None
        start(self, *args, **keywords)
        if isinstance(self._sock, _realsocket):
            _user_counts[self._sock] = _user_counts.get(self._sock, 0) + 1

    def counted_close(self):
        # type: (object) -> None
        """Close this object, and the socket if nothing else uses it."""
        sock = self._sock
        try:
            close(self)
        finally:
            if isinstance(sock, _realsocket) and sock in _user_counts:
                _user_counts[sock] -= 1
                if not _user_counts[sock]:
                    sock.close()

    cls.__init__, cls.close = __init__, counted_close


_count_users(_socketobject)
_count_users(_fileobject)
