"""The part of CuPy that rankfold uses."""

from contextlib import nullcontext
from types import SimpleNamespace

from harness_memory import STREAM, DeviceArray

cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=STREAM))


class ndarray(DeviceArray):
    device = nullcontext()
    dtype = property(lambda self: self.host.dtype)
    flags = property(lambda self: self.host.flags)

    def __getitem__(self, index):
        return ndarray(self.host[index])

    def astype(self, dtype, copy=True):
        return ndarray(self.host.astype(dtype))


def ascontiguousarray(array):
    return ndarray(array.host.copy("C"))


def asnumpy(array):
    return array.host


asarray = ndarray
