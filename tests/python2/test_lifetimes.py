"""Objects die when their last reference goes."""

import weakref

log = []


class Classic:
    def __del__(self):
        log.append("classic")


class Modern(object):
    def __del__(self):
        log.append("modern")


def test_both_kinds_of_instance_die_at_once():
    del log[:]
    Classic()
    assert weakref.ref(Modern())() is None
    assert log == ["classic", "modern"]


def test_the_last_exception_keeps_its_frames_until_its_catcher_returns():
    def fail(item):
        raise KeyError

    def catch():
        try:
            fail(Classic())
        except KeyError:
            pass
        return list(log)

    del log[:]
    assert (catch(), log) == ([], ["classic"])


def test_the_caller_holds_an_argument_until_the_call_returns():
    def forget(item):
        item = None
        return list(log)

    del log[:]
    assert (forget(Classic()), log) == ([], ["classic"])


def test_a_dropped_file_is_closed():
    import os

    reader, writer = os.pipe()
    os.fdopen(writer, "w").write("saved")
    assert os.fdopen(reader).read() == "saved"
