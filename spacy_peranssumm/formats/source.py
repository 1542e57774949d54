"""Opens a file or standard input, unpacks it, and lets readers look ahead without using it up."""

import gzip
import io
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import zstandard

from ..errors import InputError
from . import limits

UNDECODABLE = "the text is not valid in the file's encoding; save it as UTF-8 or give --encoding"

_SURROGATE = re.compile("[\ud800-\udfff]")
_GZIP = b"\x1f\x8b"
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_BLOCK = 1 << 16


def is_undecodable(text: str) -> bool:
    """Bad bytes are kept as lone surrogates, so that they spoil their own record only."""
    return not text.isascii() and _SURROGATE.search(text) is not None


class Source(io.RawIOBase):
    """A stream of bytes with a name for messages. It works on pipes, so it never seeks."""

    def __init__(self, stream: Any, name: str, encoding: str | None = None) -> None:
        self.name = name
        self.encoding = encoding
        self._stream = stream
        self._ahead = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._ahead or self._stream.read1(len(buffer))
        data, self._ahead = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)

    def peek(self, size: int) -> bytes:
        while len(self._ahead) < size and (more := self._stream.read1(_BLOCK)):
            self._ahead += more
        return self._ahead[:size]

    def first_character(self) -> str:
        """The first one that is not white space; empty if there is none."""
        for size in (16, 1024, _BLOCK):
            if text := self.peek(size).decode(self._encoding(), "ignore").lstrip("\ufeff \t\r\n"):
                return text[0]
        return ""

    def lines(self) -> Iterator[str]:
        """Whatever the file's line ends, these end in a line feed."""
        with io.TextIOWrapper(io.BufferedReader(self), self._encoding(), "surrogateescape") as text:
            while line := text.readline(limits.MAX_DOCUMENT_CHARACTERS + 1):
                limits.check_document(len(line), self.name)
                yield line.lstrip("\ufeff")  # Files that were joined have one at each seam.

    @contextmanager
    def seekable_copy(self) -> Iterator[IO[bytes]]:
        """For formats that keep their index at the end."""
        if isinstance(self._stream, io.BufferedReader) and self._stream.seekable():
            self._stream.seek(0)
            yield self._stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self, copy)
            copy.seek(0)
            yield copy

    @property
    def suffix(self) -> str:
        return Path(re.sub(r"\.(gz|zstd?)$", "", self.name.lower())).suffix

    def _encoding(self) -> str:
        return self.encoding or json.detect_encoding(self.peek(4))


class _ZstdFrames:
    """zstandard's own reader ends quietly on a cut-off file, which would lose threads unseen."""

    def __init__(self, packed: Source) -> None:
        self._packed = packed
        # Reddit dumps are packed with a 2 GB window.
        self._unpacker = zstandard.ZstdDecompressor(max_window_size=1 << 31)
        self._frame: Any = None
        self._rest = b""

    def read1(self, size: int) -> bytes:
        while data := self._rest or self._packed.read(4096):
            self._frame = self._frame or self._unpacker.decompressobj()
            unpacked, self._rest = self._frame.decompress(data), b""
            if self._frame.eof:
                self._frame, self._rest = None, self._frame.unused_data
            if unpacked:
                return unpacked
        if self._frame:
            raise EOFError
        return b""


@contextmanager
def open_source(path: str | Path, encoding: str | None = None) -> Iterator[Source]:
    """`-` is standard input."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding; try utf-8 or cp1252.") from None
    with ExitStack() as stack:
        try:
            file = (
                sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
            )
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}; give the path of a file.") from error
        source = Source(file, name, encoding)
        if source.peek(2) == _GZIP:
            source = Source(stack.enter_context(gzip.open(source)), name, encoding)
        elif _ZSTD.match(source.peek(4)):
            source = Source(_ZstdFrames(source), name, encoding)
        try:
            yield source
        except (EOFError, zlib.error, gzip.BadGzipFile, zstandard.ZstdError) as error:
            raise InputError(
                f"{name}: the compressed data is cut off or damaged; fetch or pack the file again."
            ) from error
        except UnicodeDecodeError as error:
            raise InputError(f"{name}: {UNDECODABLE}.") from error
