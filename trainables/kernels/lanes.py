"""`LANES` numbers as one value in compiled code, which LLVM maps to the vector registers of any processor.

The compiler's own vectoriser neither keeps sums in registers across an outer loop nor finds the
position of a maximum. Lanes take `+ - * / >=` and `max`, and a plain number beside them counts in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from swarmsift.trainables.kernels.compiling import compiled, inner

LANES = 32
CACHE_LINE = 64
_POSITIONS = np.arange(LANES, dtype=np.int32)

Lanes = Any  # To mypy.


class _LanesType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _widest(*operands: types.Type) -> Any:
    lanes = [operand for operand in operands if isinstance(operand, _LanesType) and operand.dtype != types.boolean]
    return max(lanes, key=lambda operand: operand.dtype.bitwidth, default=None)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), order))


def _convert(context: Any, builder: Any, value: Any, source: types.Type, target: _LanesType) -> Any:
    vector = context.get_value_type(target)
    if isinstance(source, _LanesType):
        return value if source.dtype in (target.dtype, types.boolean) else builder.fpext(value, vector)
    number = context.cast(builder, value, source, target.dtype)
    return _shuffle(builder, builder.insert_element(vector(None), number, cgutils.int32_t(0)), [0] * LANES)


def _define(function: Callable, typer: Callable, emit: Callable, *accepted: Any) -> None:
    """In compiled code, `function` has the type that `typer` gives and the instructions that `emit` writes."""
    type_callable(function)(lambda _: typer)
    lower_builtin(function, *accepted)(emit)


def _lane_by_lane(emit: Callable) -> Callable:
    def convert_and_emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common, operands = _widest(*signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(_convert(context, builder, *operand, common) for operand in operands))

    return convert_and_emit


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(first, context.get_value_type(_LanesType(array.dtype)).as_pointer())


def _compare(builder: Any, relation: str, a: Any, b: Any) -> Any:
    return (builder.icmp_signed if a.type.element == cgutils.int32_t else builder.fcmp_ordered)(relation, a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, ">", a, b), a, b)


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, values), align=1, typ=vector)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=1)
    return context.get_dummy_value()


def _emit_spread(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _convert(context, builder, values[0], signature.args[0], signature.return_type)


def _across_lanes(combine: Callable) -> Callable:
    def emit(builder: Any, vector: Any) -> Any:
        for level in reversed(range(LANES.bit_length() - 1)):
            vector = combine(builder, vector, _shuffle(builder, vector, [lane ^ 1 << level for lane in range(LANES)]))
        return builder.extract_element(vector, cgutils.int32_t(0))

    return _lane_by_lane(emit)


def _emit_multiply_add(builder: Any, *operands: Any) -> Any:
    vector = operands[0].type
    name = f"llvm.fmuladd.v{LANES}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 3), name)
    return builder.call(function, operands)


def _emit_as_exponent(builder: Any, vector: Any) -> Any:
    integers = ir.VectorType(cgutils.int32_t, LANES)
    return builder.bitcast(builder.shl(builder.bitcast(vector, integers), integers([23] * LANES)), vector.type)


def load(array: np.ndarray, start: int) -> Lanes:
    """`array.flat[start : start + LANES]` of a contiguous array, unchecked."""


def store(array: np.ndarray, start: int, lanes: Lanes) -> None:
    """The reverse of `load`."""


def spread(number: Any) -> Lanes:
    """The number in every lane."""


def where(condition: Lanes, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """As NumPy's."""


def highest(lanes: Lanes) -> Any:
    """The largest lane."""


def summed(lanes: Lanes) -> Any:
    """The sum of the lanes, in a fixed order."""


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a * b + c, in one instruction."""


def as_exponent(lanes: Lanes) -> Lanes:
    """The float32 whose exponent field holds the low bits of this one."""


_define(load, lambda array, start: _LanesType(array.dtype), _emit_load, types.Array, types.intp)
_define(store, lambda array, start, lanes: types.none, _emit_store, types.Array, types.intp, _LanesType)
_define(spread, lambda number: _LanesType(number), _emit_spread, types.Number)
_define(where, lambda a, b, c: _widest(b, c), _lane_by_lane(ir.IRBuilder.select), _LanesType, types.Any, types.Any)
_define(highest, lambda lanes: lanes.dtype, _across_lanes(_larger), _LanesType)
_define(summed, lambda lanes: lanes.dtype, _across_lanes(ir.IRBuilder.fadd), _LanesType)
_define(multiply_add, lambda a, b, c: _widest(a, b, c), _lane_by_lane(_emit_multiply_add), *[types.Any] * 3)
_define(as_exponent, lambda lanes: lanes, _lane_by_lane(_emit_as_exponent), _LanesType)
_define(
    operator.ge,
    lambda a, b: _widest(a, b) and _LanesType(types.boolean),
    _lane_by_lane(lambda builder, a, b: _compare(builder, ">=", a, b)),
    _LanesType,
    types.Any,
)
_ARITHMETIC: dict[Callable, Callable] = {
    operator.add: lambda builder, a, b: (builder.add if a.type.element == cgutils.int32_t else builder.fadd)(a, b),
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    max: _larger,
}
for _function, _emit in _ARITHMETIC.items():
    _define(_function, lambda a, b: _widest(a, b), _lane_by_lane(_emit), _LanesType, types.Any)


@inner(forceinline=True)
def keep_best(best: Lanes, starts: Lanes, values: Lanes, start: int) -> tuple[Lanes, Lanes]:
    """One step of a search for the maximum: each lane's best value, and the `start` that it was loaded from."""
    return max(best, values), where(values >= best, start, starts)


@inner(forceinline=True)
def position_of_best(best: Lanes, starts: Lanes) -> int:
    """The end of that search. The last of equal values wins."""
    return np.int64(highest(where(best >= highest(best), starts + load(_POSITIONS, 0), 0)))


@inner(forceinline=True)
def without(best: Lanes, position: int) -> Lanes:
    """The same search, less the lane that holds this position."""
    lanes, lane = load(_POSITIONS, 0), position % LANES
    return where(lanes >= lane, where(lanes >= lane + 1, best, -np.inf), best)


@inner
def padded(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@compiled
def aligned(height: int, length: int, dtype: type) -> np.ndarray:
    """An empty matrix that starts on a cache line: loads that straddle two take twice as long."""
    spare: np.ndarray = np.empty(height * length + CACHE_LINE, dtype)
    skip = -np.int64(spare.ctypes.data) % CACHE_LINE // spare.itemsize
    return spare[skip : skip + height * length].reshape(height, length)
