"""What differs between the arrays of NumPy, CuPy and PyTorch.

CuPy and PyTorch are never imported: whoever passes one of their arrays has done that.
"""

import functools
import sys
from typing import Any, Protocol, cast

import numpy as np

from ._constants import KEY_TYPES
from ._native import Operand

Shape = tuple[int, ...]
DType = np.dtype[Any]


class Library(Protocol):
    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        """The array as it lies if C can use that, else a copy; or an error that says why not."""

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        """An output on the same device."""

    def host_row(self, like: Operand) -> Any:
        """An array on the host for one of the operand's items."""

    def publish(self, operand: Operand) -> None:
        """Makes what C wrote part of the caller's array."""

    def scalar(self, array: Any) -> Any:
        """What the library's own reductions would return for this 0-d array."""

    def stream(self, gpu: int) -> int:
        """The handle of the stream on which the library now orders its work."""

    def numpy_dtype(self, dtype: Any) -> DType: ...


class NumPy:
    """Also takes whatever else NumPy can read, such as lists."""

    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        if type(array) is not np.ndarray:
            array = self._convert(name, array, written)
        dtype, flags, packed = array.dtype, array.flags, array
        if dtype.hasobject:
            raise TypeError(f"{name} holds Python objects; pass an array of plain data")
        if written and not flags.writeable:
            raise ValueError(f"{name} is written in place, and is read-only; pass a copy")
        if as_numbers and not (dtype.isnative and flags.aligned):
            dtype = dtype.newbyteorder("=")
            packed = array.astype(dtype, order="C")
        elif not flags.c_contiguous:
            packed = array.copy()
        return Operand(name, self, array, packed, packed, dtype, KEY_TYPES.get(dtype, 0), written)

    def _convert(self, name: str, array: object, written: bool) -> Any:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array; pass its compressed() or filled()")
        if written and not isinstance(array, np.ndarray):
            raise TypeError(
                f"{name} is written in place, and is of type {type(array).__name__}; "
                "pass a NumPy, CuPy or PyTorch array"
            )
        return np.asarray(array)

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        array = np.zeros(shape, dtype) if zeroed else np.empty(shape, dtype)
        return Operand("out", self, array, array, array, dtype, KEY_TYPES.get(dtype, 0), False)

    def host_row(self, like: Operand) -> Any:
        return np.zeros((1, *like.packed.shape[1:]), like.dtype)

    def publish(self, operand: Operand) -> None:
        if operand.packed is not operand.array:
            operand.array[...] = operand.packed

    def scalar(self, array: Any) -> Any:
        return array[()]

    def stream(self, gpu: int) -> int:
        return 0

    def numpy_dtype(self, dtype: Any) -> DType:
        return cast(DType, np.dtype(dtype))


class CuPy(NumPy):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        dtype, packed = array.dtype, array
        if not array.flags.c_contiguous:
            with array.device:
                packed = self.cupy.ascontiguousarray(array)
        # -1 asks for no synchronisation. None is needed, since the call runs on CuPy's own stream.
        capsule = packed.__dlpack__(stream=-1)
        return Operand(name, self, array, packed, capsule, dtype, KEY_TYPES.get(dtype, 0), written)

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        with beside.packed.device:
            array = (self.cupy.zeros if zeroed else self.cupy.empty)(shape, dtype)
        return self.operand("out", array, False, False)

    def publish(self, operand: Operand) -> None:
        if operand.packed is not operand.array:
            with operand.array.device:
                operand.array[...] = operand.packed

    def scalar(self, array: Any) -> Any:
        return array

    def stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)


class PyTorch:
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.torch_dtypes: dict[DType, Any] = {}
        self.numpy_dtypes: dict[Any, DType] = {}
        for dtype in vars(self.torch).values():
            if type(dtype) is self.torch.dtype:
                name = str(dtype).removeprefix("torch.")
                # Types that NumPy lacks, such as bfloat16, stand as records named after them.
                twin = np.dtype(name if name in np.sctypeDict else [(name, f"V{dtype.itemsize}")])
                self.numpy_dtypes[dtype], self.torch_dtypes[twin] = twin, dtype

    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        if array.requires_grad:
            raise ValueError(f"{name} requires grad, and parprim has none; pass its detach()")
        if not (array.is_cuda or array.is_cpu) or array.layout is not self.torch.strided:
            raise TypeError(
                f"{name} is a {array.layout} tensor on {array.device}; "
                "pass a dense one on the CPU or on CUDA"
            )
        dtype, packed = self.numpy_dtypes[array.dtype], array
        # DLPack cannot express a negation or a conjugation that PyTorch has put off.
        if not array.is_contiguous() or array.is_neg() or (dtype.kind == "c" and array.is_conj()):
            packed = array.resolve_neg().resolve_conj().contiguous()
        # Unlike __dlpack__, this synchronises nothing and takes a tensor of any GPU.
        capsule = self.torch.to_dlpack(packed)
        return Operand(name, self, array, packed, capsule, dtype, KEY_TYPES.get(dtype, 0), written)

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        make = self.torch.zeros if zeroed else self.torch.empty
        array = make(size=shape, dtype=self.torch_dtypes[dtype], device=beside.packed.device)
        capsule = self.torch.to_dlpack(array)
        return Operand("out", self, array, array, capsule, dtype, KEY_TYPES.get(dtype, 0), False)

    def host_row(self, like: Operand) -> Any:
        return like.packed.new_zeros((1, *like.packed.shape[1:]), device="cpu")

    def publish(self, operand: Operand) -> None:
        if operand.packed is not operand.array:
            operand.array.copy_(operand.packed)
        else:
            # Autograd may have saved the tensor, and must learn that it changed.
            self.torch.autograd.graph.increment_version(operand.array)

    def scalar(self, array: Any) -> Any:
        return array

    def stream(self, gpu: int) -> int:
        return int(self.torch.cuda.current_stream(gpu).cuda_stream)

    def numpy_dtype(self, dtype: Any) -> DType:
        return self.numpy_dtypes[dtype] if type(dtype) is self.torch.dtype else np.dtype(dtype)


@functools.lru_cache
def library_of(kind: type) -> Library:
    if "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor):
        return PyTorch()
    if "cupy" in sys.modules and issubclass(kind, sys.modules["cupy"].ndarray):
        return CuPy()
    return NumPy()
