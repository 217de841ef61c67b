# SPDX-License-Identifier: GPL-3.0-or-later
"""Files as people save them, and writes that are whole or absent."""

from __future__ import annotations

import codecs
import contextlib
import errno
import fcntl
import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

from .errors import SeatrialError

_SCRATCH_PREFIX = "seatrial-scratch-"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode_text(raw: bytes, name: str) -> str:
    """Text without a byte order mark and with plain line ends."""
    encoding = next((encoding for mark, encoding in _BYTE_ORDER_MARKS if raw.startswith(mark)), "utf-8-sig")
    try:
        return raw.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise SeatrialError(f"{name}, line {line}, is not UTF-8 text: save the file as UTF-8.") from error


def read_text(path: str | Path, what: str = "file") -> str:
    try:
        return decode_text(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise SeatrialError(f"The {what} {path} cannot be read ({error.strerror}): check the path.") from error


def write_atomically(path: str | Path, content: str | bytes, mode: int = 0o666) -> None:
    """Creates the folder too. The umask applies to `mode`."""
    write_together({Path(path): content}, mode)


def write_together(contents: Mapping[Path, str | bytes], mode: int = 0o666) -> None:
    """No file is replaced until all are written, so a full disk leaves the earlier set whole."""
    drafts = {target: target.with_name(f".{target.name}.{uuid.uuid4().hex}") for target in contents}
    try:
        for target, content in contents.items():
            if target.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            target.parent.mkdir(parents=True, exist_ok=True)
            with open(os.open(drafts[target], os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
        for target, draft in drafts.items():
            os.replace(draft, target)
    except OSError as error:
        raise SeatrialError(f"{target} cannot be written ({error.strerror}): choose a writable place.") from error
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. It is locked while in use, so the next run can remove one that a kill left."""
    _sweep_scratch_folders()
    # Under another name until it is locked, or a sweep in another process could take it.
    draft = Path(tempfile.mkdtemp(prefix="seatrial-new-"))
    folder = draft.with_name(_SCRATCH_PREFIX + uuid.uuid4().hex[:12])
    handle = os.open(draft, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        draft.rename(folder)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(handle)


@contextlib.contextmanager
def private_file(content: str | bytes, needs_folder: bool = False) -> Iterator[Path]:
    """A path at which we and the programs that we start can read a secret. Not even a kill leaves it on disk.

    On Linux the file is in memory and has no name. `needs_folder` is for a program that wants a real file in a folder.
    """
    data = content.encode() if isinstance(content, str) else content
    with contextlib.ExitStack() as stack:
        path = None if needs_folder else _file_in_memory(data, stack)
        if path is None:
            folder = stack.enter_context(scratch_folder())
            stack.enter_context(removed_unless_finished(folder))
            path = folder / "config.json"  # Docker's clients want this name, and other programs take any
            write_atomically(path, data, 0o600)
        yield path


@contextlib.contextmanager
def removed_unless_finished(folder: Path) -> Iterator[None]:
    """A shell removes the folder if the block raises, or if this process is killed, which ends the shell's input."""
    remover = ["/bin/sh", "-c", 'read -r finished; [ "$finished" ] || rm -rf -- "$0"', str(folder)]
    quiet, answer = subprocess.DEVNULL, b"\n"
    # Its own session spares it a Ctrl-C.
    process = subprocess.Popen(remover, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        yield
        answer = b"yes\n"
    finally:
        process.communicate(answer)


def _file_in_memory(data: bytes, stack: contextlib.ExitStack) -> Path | None:
    """None on a system without memfd or /proc, such as macOS."""
    try:
        handle = os.memfd_create("seatrial") if hasattr(os, "memfd_create") else _memfd_from_libc()
        file = stack.enter_context(open(handle, "wb"))  # noqa: SIM115 - the stack closes it
        os.fchmod(handle, 0o600)
        file.write(data)
        file.flush()
        return Path("/proc", os.readlink("/proc/self"), "fd", str(handle))
    except (AttributeError, OSError, ValueError):
        return None


def _memfd_from_libc() -> int:
    """Python builds for old C libraries, such as conda's, lack `os.memfd_create`."""
    import ctypes

    close_on_exec = 1
    return int(ctypes.CDLL(None).memfd_create(b"seatrial", close_on_exec))


def _sweep_scratch_folders() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*"):
        with contextlib.suppress(OSError):
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                if os.fstat(handle).st_uid == os.geteuid():
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder, ignore_errors=True)
            finally:
                os.close(handle)
