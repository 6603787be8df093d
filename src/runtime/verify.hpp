#pragma once

#include <string>
#include <vector>

#include "runtime/fit.hpp"

namespace rankfold {

enum class Verdict { pass, fail, not_applicable };

/// One way in which a device could differ from the reference. It passes when `value` is at most `limit`.
struct Check {
  /// A fixed name, for scripts.
  std::string name;
  /// What the value is, or why there is none.
  std::string description;
  double value = 0;
  double limit = 0;
  Verdict verdict = Verdict::not_applicable;
};

struct Verification {
  std::string device;
  std::vector<Check> checks;
};

/// Solves the Lanczos SVD and NMF at request.options.rank on the device and on the float64 reference, from
/// the same start, and compares them.
Verification verify(Device& device, const Dataset& data, SvdRequest request, const Monitor& monitor);

/// The two halves of `verify`. `reference` should have one more singular triplet than `tested` where the
/// matrix has room, because the gap after the last decides how well the subspace is defined.
std::vector<Check> compare_svd(const HostMatrix& matrix, const Model& tested, const Model& reference);
std::vector<Check> compare_nmf(const HostMatrix& matrix, const Model& tested, const Model& reference);

}  // namespace rankfold
