"""Reading any piece of an alignment as CTM text."""

import gzip
import shutil
import zlib
from collections.abc import Container, Iterator
from pathlib import Path

from phonedist.kaldi.alignment_source import Piece
from phonedist.kaldi.ctm import MAX_LINE_BYTES, BadLineError, Ctm, chunks, parse_ctm
from phonedist.kaldi.pipes import open_pipe
from phonedist.runtime.errors import UserError
lazy from phonedist.kaldi.textgrids import as_ctm


def parsed_chunks(piece: Piece, known_ids: Container[str]) -> Iterator[Ctm]:
    lines_read = 0
    for text in _read(piece, known_ids):
        try:
            ctm = parse_ctm(text)
        except BadLineError as error:
            raise UserError(
                f"{piece.name}:{_lines_before(piece) + lines_read + error.args[0]}: cannot read "
                f"{error.args[1]!r}. Write `id channel start duration symbol [confidence]`, in seconds."
            ) from None
        lines_read += ctm.line_count
        yield ctm


def _read(piece: Piece, known_ids: Container[str]) -> Iterator[bytes]:
    if piece.kind == "textgrids":
        yield "".join(as_ctm(Path(path), piece.tier, known_ids) for path in piece.what).encode()
    elif piece.kind == "pipe":
        if not shutil.which("ali-to-phones"):
            raise UserError(f"{piece.name} needs Kaldi's ali-to-phones. Put it on PATH in path.sh, or give a CTM.")
        with open_pipe(piece.what[0]) as output:
            yield from chunks(output)
    elif piece.name.endswith(".gz"):
        try:
            with gzip.open(piece.name) as packed:
                yield from chunks(packed)  # type: ignore[arg-type]
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UserError(f"{piece.name} is damaged or not gzipped ({error}). Make it again.") from None
    else:
        with Path(piece.name).open("rb") as file:
            if piece.offset:
                file.seek(piece.offset - 1)
                file.readline(MAX_LINE_BYTES)
            yield from chunks(file, piece.offset + piece.bytes - file.tell())


def _lines_before(piece: Piece) -> int:
    """How many lines of the file belong to earlier pieces."""
    if not piece.offset:
        return 0
    with Path(piece.name).open("rb") as file:
        return sum(text.count(b"\n") for text in chunks(file, piece.offset))
