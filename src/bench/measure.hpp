#pragma once

#include <functional>

#include "base/model.hpp"
#include "bench/timed_device.hpp"

namespace rankfold {

/// The bytes a second that the device reads from its memory, in blocks far larger than any cache.
double measure_bandwidth(Device& device);

struct Measurement {
  Model model;
  double seconds = 0;
  DeviceCosts costs;
  /// The most that the process held during the fit, the matrix included.
  Index host_peak_bytes = 0;
};

/// Times fit(a stand-in for the device). A short fit is run a few times, and the fastest is kept.
Measurement measure_fit(Device& device, const std::function<Model(Device&)>& fit);

}  // namespace rankfold
