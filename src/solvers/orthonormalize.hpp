#pragma once

#include "api/backend.hpp"

namespace rankfold {

/// block (before) = basis · overlap + block (after) · remainder.
struct BlockCoordinates {
  SmallMatrix overlap;
  SmallMatrix remainder;
};

/// Removes the block's components along the orthonormal basis, once, and returns them.
template <class T>
SmallMatrix project_out(Backend<T>& backend, BlockView<T> basis, BlockView<T> block);

/// Makes the block's columns orthonormal, and orthogonal to the basis, which may have no columns. Directions
/// that the block lacks are drawn from `random`, so the two together may not have more columns than rows.
template <class T>
BlockCoordinates orthonormalize(Backend<T>& backend, BlockView<T> basis, BlockView<T> block,
                                RandomStream& random);

/// block (before) = Q · remainder, where Q = block (after) · pending is orthonormal. Leaving that last
/// product to the caller, who has a rotation of its own to apply, saves a pass over the block.
struct DeferredQr {
  SmallMatrix pending;
  SmallMatrix remainder;
};

template <class T>
DeferredQr deferred_qr(Backend<T>& backend, BlockView<T> block, RandomStream& random);

}  // namespace rankfold
