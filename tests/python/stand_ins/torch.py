"""The part of PyTorch that rankfold uses."""

from types import SimpleNamespace

import numpy as np
import scipy.sparse
from harness_memory import STREAM, DeviceArray

float32, float64 = np.float32, np.float64
strided, sparse_csr, sparse_csc = range(3)
cuda = SimpleNamespace(current_stream=lambda device: SimpleNamespace(cuda_stream=STREAM))


class Tensor(DeviceArray):
    is_cuda, device, layout = True, "cuda:0", strided
    dtype = property(lambda self: f"torch.{self.host.dtype}")

    def detach(self):
        return self

    contiguous = cpu = detach

    def numpy(self):
        return self.host

    def to(self, dtype):
        return Tensor(self.host.astype(dtype))

    def t(self):
        return self.T

    def to_sparse_csr(self):
        csr, tensor = scipy.sparse.csr_array(self.host), Tensor(self.host)
        tensor.layout, tensor.values = sparse_csr, lambda: Tensor(csr.data)
        tensor.crow_indices = lambda: Tensor(csr.indptr.astype(np.int64))
        tensor.col_indices = lambda: Tensor(csr.indices.astype(np.int64))
        return tensor


def as_tensor(source, device):
    return Tensor(source)
