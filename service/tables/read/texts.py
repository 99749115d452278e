"""Questions about many texts at once, which their bytes answer many times as fast as the texts one by one."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"
_TO_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def bytes_of(texts: pa.StringArray) -> np.ndarray:
    """Of all the texts, end to end, without a copy. They are signed, so that those beyond ASCII are negative."""
    _, offsets, letters = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(letters, np.int8)[ends[0] : ends[-1]]


def is_visible_ascii(texts: pa.StringArray) -> bool:
    """Whether they are ASCII, without spaces and control characters."""
    return bool(bytes_of(texts).min(initial=ord("!")) > ord(" "))


def trimmed(texts: pa.StringArray) -> pa.StringArray:
    return texts if is_visible_ascii(texts) else pc.utf8_trim(texts, BLANKS)


def contains(texts: pa.StringArray, first: str, last: str | None = None) -> bool:
    """Whether any has this ASCII character, or one from it up to `last`."""
    letters = bytes_of(texts)
    return bool(((letters >= ord(first)) & (letters <= ord(last or first))).any())


def shapes_of(texts: pa.Array) -> pa.DictionaryArray:
    """Each text with its digits as 0. A pattern that treats all digits alike need only see one of P001 and P002."""
    validity, offsets, letters = texts.buffers()
    buffers = [validity, offsets, pa.py_buffer(letters.to_pybytes().translate(_TO_ZEROS))]
    return pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset).dictionary_encode()


def extract(texts: pa.Array, pattern: re.Pattern[str], group: str) -> tuple[np.ndarray, list[str]]:
    """What a group of such a pattern holds in each text, or else "": a code for each text, and the distinct parts."""
    shapes = shapes_of(texts)
    matches = map(pattern.match, shapes.dictionary.to_pylist())
    spans = [match.span(group) if match and match[group] else (0, 0) for match in matches]
    distinct_spans, span_of_shape = np.unique(spans, axis=0, return_inverse=True)
    span_of_text = span_of_shape[shapes.indices.to_numpy()]
    parts = [
        pc.utf8_slice_codeunits(texts.filter(span_of_text == number), start, end)
        for number, (start, end) in enumerate(distinct_spans.tolist())
    ]
    encoded, codes = pa.concat_arrays(parts).dictionary_encode(), np.empty(len(texts), int)
    codes[span_of_text.argsort(kind="stable")] = encoded.indices.to_numpy()
    return codes, encoded.dictionary.to_pylist()
