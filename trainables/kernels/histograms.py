"""The sums of a leaf's rows in each bin of each column.

A gradient and its hessian travel as one complex number: the gradient is real and the hessian imaginary.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from swarmsift.trainables.kernels.compiling import inner

# A column of one fit: its row in `Bins.codes`, its entries in `Bins`, where its bins start in the present tree's
# histograms, and the stream of its random thresholds.
COLUMN = np.dtype(
    [(name, np.int64) for name in ("index", "n_bins", "implied_bin", "has_gaps", "is_category", "start", "stream")]
)


@intrinsic
def _add(_: Any, histogram: Any, code: Any, pair: Any) -> tuple:
    """`histogram[code] += pair` as one vector addition, where the compiler would make two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 2)
        first = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(first, [values[1]]), vector.as_pointer())
        addend = vector(None)
        for part in range(2):
            addend = builder.insert_element(addend, builder.extract_value(values[2], part), ir.IntType(32)(part))
        builder.store(builder.fadd(builder.load(address, align=8, typ=vector), addend), address, align=8)
        return context.get_dummy_value()

    return types.none(histogram, types.intp, pair), emit


@inner
def fill(
    histogram: np.ndarray,
    codes: np.ndarray,
    columns: np.ndarray,
    active: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Sum the `pairs` of `rows` in each of `columns[active]`."""
    for position in active:
        bins = histogram[columns[position].start :][: columns[position].n_bins]
        for code in range(len(bins)):
            bins[code] = 0
    # Four columns at once share the loads of a row, and do not wait for each other's sums.
    in_fours = len(active) // 4 * 4
    for i in range(0, in_fours, 4):
        a, b, c, d = columns[active[i]], columns[active[i + 1]], columns[active[i + 2]], columns[active[i + 3]]
        codes_a, codes_b, codes_c, codes_d = codes[a.index], codes[b.index], codes[c.index], codes[d.index]
        bins_a, bins_b, bins_c, bins_d = (
            histogram[a.start :],
            histogram[b.start :],
            histogram[c.start :],
            histogram[d.start :],
        )
        for j in range(len(rows)):
            row = rows[j]
            pair = pairs[row]
            _add(bins_a, codes_a[row], pair)
            _add(bins_b, codes_b[row], pair)
            _add(bins_c, codes_c[row], pair)
            _add(bins_d, codes_d[row], pair)
    for i in range(in_fours, len(active)):
        a = columns[active[i]]
        codes_a, bins_a = codes[a.index], histogram[a.start :]
        for j in range(len(rows)):
            _add(bins_a, codes_a[rows[j]], pairs[rows[j]])


@inner(forceinline=True)
def imply(bins: np.ndarray, implied_bin: int, total: complex) -> None:
    """Give one bin what the others leave of the total, with the rounding that this has in LightGBM."""
    bins[implied_bin] = 0
    for code in range(len(bins)):
        total -= bins[code]
    bins[implied_bin] = total


@inner(forceinline=True)
def subtract(bins: np.ndarray, part: np.ndarray) -> None:
    for code in range(len(bins)):
        bins[code] -= part[code]
