#pragma once

#include <array>

#include "api/device.hpp"

namespace rankfold {

enum class Phase { upload, transpose, sparse, dense, download };

inline constexpr std::array kPhaseNames{"upload", "transpose", "sparse", "dense", "download"};

struct PhaseCost {
  double seconds = 0;
  /// What the operations must move if each operand is read or written once.
  double bytes = 0;
};

struct DeviceCosts {
  std::array<PhaseCost, kPhaseNames.size()> phases;
  /// The most of an accelerator's memory that was in use after any operation.
  Index peak_bytes = 0;
};

/// The same device, which waits for each operation and adds what it cost to `costs`.
std::unique_ptr<Device> make_timed_device(Device& device, DeviceCosts& costs);

}  // namespace rankfold
