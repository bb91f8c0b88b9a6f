import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonedist.kaldi.ctm import BadLineError, chunks, parse_ctm

names = st.text("abcXYZ019_-ʃé", min_size=1, max_size=8)
times = st.floats(0, 5000).flatmap(lambda t: st.sampled_from([f"{t:.2f}", f"{t:.3f}", f"{t:e}", f"{t:.0f}"]))
lines = st.lists(st.tuples(names, times, times, names, st.sampled_from(["", "0.5", "1"])), max_size=30)


@given(lines, st.sampled_from([" ", "\t", "  "]), st.sampled_from(["\n", "\r\n", "\r", " \n\n"]), st.booleans())
def test_reads_what_python_reads(rows, space, end, marked):
    text = "\ufeff" * marked + f";; note{end}" + end.join(space.join([u, "1", *rest]) for u, *rest in rows)
    ctm = parse_ctm(text.encode())
    assert len(ctm.lines) == len(rows)
    for line, (utt, start, duration, symbol, _) in zip(ctm.lines, rows, strict=True):
        assert (ctm.keys[int(line["key"])], ctm.symbols[line["symbol"]]) == (f"{utt} 1", symbol)
        expected = [float(start), float(start) + float(duration)]
        assert [line["start"], line["end"]] == pytest.approx(expected)


@given(st.binary(max_size=200))
def test_any_bytes_are_read_or_refused_by_line(text):
    try:
        ctm = parse_ctm(text)
    except BadLineError as error:
        assert 1 <= error.args[0] <= len(text) + 1
    else:
        assert len(ctm.lines) <= ctm.line_count


@pytest.mark.parametrize(
    "line",
    [
        "u 1 0.1 0.1",
        "u 1 0,1 0,1 A",
        "u 1 -1 0.1 A",
        "u 1 0 -0.1 A",
        "u 1 nan 1 A",
        "u 1 0 1 A 1 x",
        "u 1 1e9 1 A",
    ],
)
def test_bad_line_is_numbered(line):
    with pytest.raises(BadLineError) as error:
        parse_ctm(f"u 1 0 1 A\n\n{line}\n".encode())
    assert error.value.args == (3, line)


@given(st.lists(st.integers(0, 9), max_size=20), st.integers(1, 60))
def test_chunks_end_on_whole_lines(lengths, size):
    text = b"".join(b"x" * length + b"\n" for length in lengths)
    taken = b"".join(chunks(io.BytesIO(text), size))
    assert taken == text[: text.find(b"\n", size - 1) + 1 or len(text)]
