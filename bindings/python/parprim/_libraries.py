"""What differs between the arrays of NumPy, CuPy and PyTorch.

CuPy and PyTorch are never imported: whoever passes one of their arrays has done that.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np

from ._constants import KEY_TYPES
from ._native import Operand

Shape = tuple[int, ...]
DType = np.dtype[Any]
DLPACK_HOSTS = (1, 3)  # kDLCPU and kDLCUDAHost


class Library(Protocol):
    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        """The array as it lies if C can use that, else a copy; or an error that says why not."""

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        """An output on the same device."""

    def start(self, output: Operand, count: int) -> Any:
        """The first items of an output's array."""

    def host_row(self, like: Operand) -> Any:
        """An array on the host for one of the operand's items."""

    def publish(self, operand: Operand) -> None:
        """Makes what C wrote part of the caller's array."""

    def scalar(self, array: Any) -> Any:
        """What the library's own reductions would return for this 0-d array."""

    def stream(self, gpu: int, /) -> int:
        """The handle of the stream on which the library now orders its work."""

    def numpy_dtype(self, dtype: Any) -> DType: ...


class NumPy:
    """Also takes whatever else NumPy can read, such as lists and DLPack's host arrays."""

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

    def _convert(self, name: str, array: Any, written: bool) -> Any:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array; pass its compressed() or filled()")
        if isinstance(array, np.ndarray):
            return np.asarray(array)
        # NumPy would read the nulls of a PyArrow array as NaNs.
        if type(nulls := getattr(array, "null_count", 0)) is int and nulls:
            raise ValueError(f"{name} has {nulls} nulls; pass its drop_null() or fill_null()")
        if hasattr(array, "__dlpack_device__"):
            if array.__dlpack_device__()[0] not in DLPACK_HOSTS:
                raise TypeError(
                    f"{name} is a {type(array).__name__} on a device, whose stream is unknown; "
                    "wrap it with cupy.from_dlpack or torch.from_dlpack"
                )
            return np.from_dlpack(array)
        if written:
            raise TypeError(
                f"{name} is written in place, and is of type {type(array).__name__}; "
                "pass a NumPy, CuPy or PyTorch array"
            )
        return np.asarray(array)

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        array = np.zeros(shape, dtype) if zeroed else np.empty(shape, dtype)
        return Operand("out", self, array, array, array, dtype, KEY_TYPES.get(dtype, 0), False)

    def start(self, output: Operand, count: int) -> Any:
        return output.array[:count]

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
        self.current_gpu = self.cupy.cuda.runtime.getDevice
        self.current_stream = self.cupy.cuda.get_current_stream

    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        dtype, packed = array.dtype, array
        if not array.flags.c_contiguous:
            with array.device:
                packed = self.cupy.ascontiguousarray(array)
        # -1 asks for no synchronisation. None is needed, since the call runs on CuPy's own stream.
        capsule = packed.__dlpack__(stream=-1)
        return Operand(name, self, array, packed, capsule, dtype, KEY_TYPES.get(dtype, 0), written)

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        make, gpu = self.cupy.zeros if zeroed else self.cupy.ndarray, beside.gpu
        if gpu == self.current_gpu():
            array = make(shape, dtype)
        else:
            with beside.packed.device:
                array = make(shape, dtype)
        # DLPack would ask the driver for what is known here.
        layout = (array.data.ptr, gpu, shape, dtype.itemsize)
        return Operand("out", self, array, array, layout, dtype, KEY_TYPES.get(dtype, 0), False)

    def start(self, output: Operand, count: int) -> Any:
        array = output.array
        if output.ndim > 1 or output.packed is not array:
            return array[:count]
        # The same view as a slice, made quicker.
        return self.cupy.ndarray((count,), output.dtype, array.data)

    def publish(self, operand: Operand) -> None:
        if operand.packed is not operand.array:
            with operand.array.device:
                operand.array[...] = operand.packed

    def scalar(self, array: Any) -> Any:
        return array

    def stream(self, gpu: int) -> int:
        handle: int = self.current_stream(gpu).ptr
        return handle


class PyTorch:
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        # Looked up once, since the module's attributes are slow to find.
        self.empty, self.zeros = self.torch.empty, self.torch.zeros
        self.strided = self.torch.strided
        self.increment_version = self.torch.autograd.graph.increment_version
        # Unlike __dlpack__, this synchronises nothing and takes a tensor of any GPU.
        self.to_dlpack = self.torch.to_dlpack
        # The public way builds a Stream, which takes microseconds.
        self.stream: Callable[[int], int] = getattr(
            self.torch._C,
            "_cuda_getCurrentRawStream",
            lambda gpu: self.torch.cuda.current_stream(gpu).cuda_stream,
        )
        self.torch_types: dict[DType, tuple[Any, int]] = {}
        self.numpy_types: dict[Any, tuple[DType, int]] = {}
        for dtype in vars(self.torch).values():
            if type(dtype) is self.torch.dtype:
                name = str(dtype).removeprefix("torch.")
                # Types that NumPy lacks, such as bfloat16, stand as records named after them.
                twin = np.dtype(name if name in np.sctypeDict else [(name, f"V{dtype.itemsize}")])
                code = KEY_TYPES.get(twin, 0)
                self.numpy_types[dtype], self.torch_types[twin] = (twin, code), (dtype, code)

    def operand(self, name: str, array: Any, written: bool, as_numbers: bool) -> Operand:
        if array.requires_grad:
            raise ValueError(f"{name} requires grad, and parprim has none; pass its detach()")
        if not (array.is_cuda or array.is_cpu) or array.layout is not self.strided:
            raise TypeError(
                f"{name} is a {array.layout} tensor on {array.device}; "
                "pass a dense one on the CPU or on CUDA"
            )
        (dtype, code), packed = self.numpy_types[array.dtype], array
        # DLPack cannot express a negation or a conjugation that PyTorch has put off.
        if not array.is_contiguous() or array.is_neg() or (not code and array.is_conj()):
            packed = array.resolve_neg().resolve_conj().contiguous()
        return Operand(name, self, array, packed, self.to_dlpack(packed), dtype, code, written)

    def new(self, beside: Operand, shape: Shape, dtype: DType, zeroed: bool = False) -> Operand:
        make, (torch_dtype, code) = self.zeros if zeroed else self.empty, self.torch_types[dtype]
        array = make(size=shape, dtype=torch_dtype, device=beside.packed.device)
        return Operand("out", self, array, array, self.to_dlpack(array), dtype, code, False)

    def start(self, output: Operand, count: int) -> Any:
        if output.written or output.ndim > 1:
            return output.array[:count]
        # Nobody else has this tensor. Shrinking keeps its storage, and is quicker than a view.
        return output.array.resize_(count)

    def host_row(self, like: Operand) -> Any:
        return like.packed.new_zeros((1, *like.packed.shape[1:]), device="cpu")

    def publish(self, operand: Operand) -> None:
        if operand.packed is not operand.array:
            operand.array.copy_(operand.packed)
        else:
            # Autograd may have saved the tensor, and must learn that it changed.
            self.increment_version(operand.array)

    def scalar(self, array: Any) -> Any:
        return array

    def numpy_dtype(self, dtype: Any) -> DType:
        return self.numpy_types[dtype][0] if type(dtype) is self.torch.dtype else np.dtype(dtype)


@functools.lru_cache
def library_of(kind: type) -> Library:
    if "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor):
        return PyTorch()
    if "cupy" in sys.modules and issubclass(kind, sys.modules["cupy"].ndarray):
        return CuPy()
    return NumPy()
