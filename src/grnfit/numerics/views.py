"""Array views without reference counts, which are how a routine sees the arrays that it is given.

Numba counts the references to every array in every argument of every call, which makes the solver five times
slower. A view is only an address and a shape. It has `data`, `size` (with one axis) or `shape` (with more),
and takes an integer for each axis, or an integer or a slice for the first. No index may be negative.
Indices are checked only where NUMBA_BOUNDSCHECK is 1.
"""

import operator
import os
from collections.abc import Sequence
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, make_attribute_wrapper, models, register_model, type_callable

CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"


class ViewType(types.Type):  # type: ignore[misc]
    """Numba's type of a view of a C-contiguous array."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"view({dtype}, {ndim})")


@register_model(ViewType)
def _model(manager: Any, kind: ViewType) -> Any:
    extent = ("size", types.intp) if kind.ndim == 1 else ("shape", types.UniTuple(types.intp, kind.ndim))
    return models.StructModel(manager, kind, [("data", types.CPointer(kind.dtype)), extent])


for _name in ("data", "size", "shape"):
    make_attribute_wrapper(ViewType, _name, _name)


def viewed_type(kind: Any) -> Any:
    """The type with a view for each contiguous array, within tuples too. A constant loses its value."""
    if isinstance(kind, types.Array) and kind.layout == "C":
        return ViewType(kind.dtype, kind.ndim)
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types(list(map(viewed_type, kind)), getattr(kind, "instance_class", None))
    return types.unliteral(kind)


def viewed(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """The value that has `viewed_type`."""
    if (wanted := viewed_type(kind)) == kind:
        return value
    if isinstance(wanted, ViewType):
        return _view(context, builder, wanted, *_parts(context, builder, value, kind))
    if isinstance(kind, types.BaseTuple):
        parts = [viewed(context, builder, builder.extract_value(value, i), one) for i, one in enumerate(kind)]
        return context.make_tuple(builder, wanted, parts)
    return context.cast(builder, value, kind, wanted)


def _parts(context: Any, builder: Any, value: Any, kind: Any) -> tuple[Any, list[Any]]:
    """The address and the shape, of a view or an array."""
    fields = cgutils.create_struct_proxy(kind)(context, builder, value=value)
    if isinstance(kind, ViewType) and kind.ndim == 1:
        return fields.data, [fields.size]
    return fields.data, cgutils.unpack_tuple(builder, fields.shape)


def _view(context: Any, builder: Any, kind: ViewType, data: Any, shape: list[Any]) -> Any:
    extent = shape[0] if kind.ndim == 1 else cgutils.pack_array(builder, shape)
    return cgutils.make_anonymous_struct(builder, [data, extent])


def address(context: Any, builder: Any, value: Any, kind: Any, index: Sequence[Any], width: int = 1) -> Any:
    """Of `width` entries along the last axis, from an index that is filled up with zeros."""
    data, shape = _parts(context, builder, value, kind)
    offset = None
    for axis, length in enumerate(shape):
        place = index[axis] if axis < len(index) else length.type(0)
        offset = place if offset is None else builder.add(builder.mul(offset, length), place)
        if CHECKED and width:
            last = builder.add(place, length.type(width - 1)) if axis == len(shape) - 1 else place
            outside = builder.or_(*(builder.icmp_unsigned(">=", end, length) for end in (place, last)))
            with builder.if_then(outside, likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    return builder.gep(data, [offset], inbounds=True)


def _item_type(view: Any, index: Any) -> Any:
    if not isinstance(view, ViewType):
        return None
    if index == types.slice2_type:
        return view
    if all(
        isinstance(one, types.Integer) for one in (index if isinstance(index, types.BaseTuple) else [index])
    ):
        left = view.ndim - (len(index) if isinstance(index, types.BaseTuple) else 1)
        return ViewType(view.dtype, left) if left else view.dtype
    return None


def _indices(context: Any, builder: Any, value: Any, kind: Any) -> list[Any]:
    if isinstance(kind, types.Integer):
        return [context.cast(builder, value, kind, types.intp)]
    return [
        context.cast(builder, builder.extract_value(value, i), one, types.intp) for i, one in enumerate(kind)
    ]


type_callable(operator.getitem)(lambda context: _item_type)
type_callable(operator.setitem)(
    lambda context: lambda view, index, value: _item_type(view, index) and types.none
)


@lower_builtin(operator.getitem, ViewType, types.SliceType)
def _get_slice(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind, _), (_, (length, *rest)) = signature.args, _parts(context, builder, values[0], signature.args[0])
    ends = cgutils.create_struct_proxy(types.slice2_type)(context, builder, value=values[1])
    stop = builder.select(builder.icmp_signed("<", ends.stop, length), ends.stop, length)
    data = address(context, builder, values[0], kind, [ends.start], width=0)
    return _view(context, builder, kind, data, [builder.sub(stop, ends.start), *rest])


@lower_builtin(operator.getitem, ViewType, types.Integer)
@lower_builtin(operator.getitem, ViewType, types.BaseTuple)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind, index_kind), item = signature.args, signature.return_type
    index = _indices(context, builder, values[1], index_kind)
    if isinstance(item, ViewType):
        _, shape = _parts(context, builder, values[0], kind)
        data = address(context, builder, values[0], kind, index, width=0)
        return _view(context, builder, item, data, shape[len(index) :])
    return context.unpack_value(builder, item, address(context, builder, values[0], kind, index))


@lower_builtin(operator.setitem, ViewType, types.Any, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kind, index_kind, given = signature.args
    place = address(context, builder, values[0], kind, _indices(context, builder, values[1], index_kind))
    context.pack_value(builder, kind.dtype, context.cast(builder, values[2], given, kind.dtype), place)
