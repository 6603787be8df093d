#pragma once

#include <memory>

#include "api/device.hpp"

namespace rankfold {

/// Plain serial loops with float64 sums: the judge of the other back ends.
std::unique_ptr<Device> make_reference_device();

}  // namespace rankfold
