import os
import signal
import subprocess
import sys

import pytest

from faceperc.base.errors import InputError
from faceperc.storage import atomic
from faceperc.storage.atomic import write_output

KILLED_WRITER = """
import os, pathlib, signal, sys
from faceperc.storage import atomic

# Under nohup, a child inherits an ignored SIGHUP.
signal.signal(signal.SIGHUP, signal.SIG_DFL)

def write_half_and_signal(file, content):
    file.write(content[:4])
    file.flush()
    os.kill(os.getpid(), int(sys.argv[2]))

atomic._write_content = write_half_and_signal
if "named" in sys.argv:
    atomic._write_self_deleting = lambda *_: None
atomic.write_output(pathlib.Path(sys.argv[1]), b"participants' rows")
"""
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="requires O_TMPFILE")


def run_killed_writer(path, signal_name, *arguments):
    signal_number = signal.Signals[signal_name]
    command = [sys.executable, "-c", KILLED_WRITER, path, str(signal_number.value), *arguments]
    assert subprocess.run(command).returncode == -signal_number


@pytest.fixture(params=["self-deleting", "no hard links", "named"])
def write_method(request, monkeypatch):
    def refuse_link(*_, **__):
        raise OSError(1, "Operation not permitted")

    if request.param == "named":
        monkeypatch.setattr(atomic, "_write_self_deleting", lambda *_: None)
    elif request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse_link)


@pytest.mark.usefixtures("write_method")
def test_failed_write_leaves_only_the_old_file(tmp_path, monkeypatch):
    def fill_disk(file, content):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "new directory" / "model.json"
    write_output(path, b"first")
    write_output(path, b"old")
    monkeypatch.setattr(atomic, "_write_content", fill_disk)
    with pytest.raises(InputError, match=r"model\.json: No space left"):
        write_output(path, b"new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


@requires_linux
@pytest.mark.parametrize("old_contents", [[], [b"old"]])
def test_sigkill_leaves_no_partial_file(tmp_path, old_contents):
    for content in old_contents:
        (tmp_path / "scores.csv").write_bytes(content)
    run_killed_writer(tmp_path / "scores.csv", "SIGKILL")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == old_contents


@requires_linux
def test_new_file_is_linked_without_a_temporary_name(tmp_path, monkeypatch):
    monkeypatch.delattr(atomic, "_create_file")
    monkeypatch.delattr(os, "replace")
    write_output(tmp_path / "scores.csv", b"rows")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"rows"]


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_signal_removes_a_named_temporary_file(tmp_path, signal_name):
    run_killed_writer(tmp_path / "scores.csv", signal_name, "named")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
def test_abandoned_temporary_file_is_visible_and_removed_by_a_later_write(tmp_path):
    run_killed_writer(tmp_path / "scores.csv", "SIGKILL", "named")
    (abandoned_path,) = tmp_path.iterdir()
    assert abandoned_path.match("scores.csv.*.partial")
    os.utime(abandoned_path, (0, 0))
    write_output(tmp_path / "scores.csv", b"rows")
    assert [file.name for file in tmp_path.iterdir()] == ["scores.csv"]


@pytest.mark.usefixtures("write_method")
def test_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "scores.csv"
    path.touch(0o600)
    before = path.stat().st_mode
    write_output(path, b"new")
    assert path.stat().st_mode == before
