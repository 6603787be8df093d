#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/device.hpp"
#include "base/host_matrix.hpp"
#include "base/monitor.hpp"

namespace rankfold {

/// "cpu", "reference", "cuda" or "cuda:N". Throws the reason if it is not available.
std::unique_ptr<Device> open_device(const std::string& name, int local_rank = 0);

struct DeviceStatus {
  std::string name;
  bool available = false;
  /// Its description, or why it is not available.
  std::string detail;
};

std::vector<DeviceStatus> list_devices();

/// The user's --device: one that is named, which never falls back, or "auto".
class DeviceChoice {
 public:
  /// In a group, "cuda" and "auto" deal a machine's GPUs out among its processes.
  explicit DeviceChoice(const std::string& name, const Group& group = *alone());

  /// Solves on the device that suits a job of this size. Under "auto", one too large for the GPU moves to the
  /// CPU.
  void solve(Index nonzeros, Index rank, const Monitor& monitor, const std::function<void(Device&)>& solver);

  /// The same, but under "auto" a matrix that is on a GPU is solved there.
  void solve(const HostMatrix& matrix, Index nonzeros, Index rank, const Monitor& monitor,
             const std::function<void(Device&)>& solver);

  /// The named device, or under "auto" a GPU if there is one.
  Device& fastest(const Monitor& monitor);

  /// Every device that `solve` could choose.
  std::vector<Device*> candidates(const Monitor& monitor);

 private:
  bool automatic_;
  const Group& group_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> gpu_;
  /// The last GPU that held a matrix.
  std::unique_ptr<Device> holder_;
  bool looked_for_gpu_ = false;
};

}  // namespace rankfold
