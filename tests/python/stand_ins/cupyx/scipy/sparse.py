import cupy


class csr_matrix:
    def __init__(self, host):
        self.host, self.format, self.nnz, self.shape, self.dtype = (
            host,
            host.format,
            host.nnz,
            host.shape,
            host.dtype,
        )
        self.data, self.indptr, self.indices = map(cupy.asarray, (host.data, host.indptr, host.indices))

    @property
    def T(self):
        return csr_matrix(self.host.T)

    def tocsr(self):
        return csr_matrix(self.host.tocsr())


csc_matrix = csr_matrix
