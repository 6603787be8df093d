#include "runtime/panel_plan.hpp"

#include <bit>

#include "base/memory_budget.hpp"
#include "operators/split_backend.hpp"

namespace rankfold {
namespace {

/// On the host, a panel's rows of a documents' block should stay in the cache. On a GPU, a panel should
/// outweigh its launches, and stay far below the 2^31 entries at which cuSPARSE fails.
constexpr Index kHostPanel = Index{1} << 22;
constexpr Index kGpuPanel = Index{1} << 26;
constexpr Index kLargestPanel = Index{1} << 29;
/// A transposed panel has a row for each term, which costs as much as a few entries.
constexpr Index kEntriesPerTerm = 48;

Index power_of_two_below(double value) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max(value, 1.0))));
}

template <class T>
class Planner {
 public:
  Planner(Backend<T>& backend, const HostMatrix& matrix, const WorkloadFor<T>& workload)
      : backend_(backend), matrix_(matrix), workload_(workload) {}

  /// Without the panels.
  [[nodiscard]] Workload work(const SplitPlan& plan) const {
    Workload work = workload_(SplitBackend<T>(backend_, {matrix_.group()}, plan.widening), plan.shape);
    work.nonzeros = plan.panels.cost;
    work.is_uploaded = true;
    // For the sums over the panels.
    work.block_elements += work.cols * std::max(work.normal_width, work.rank);
    return work;
  }

  [[nodiscard]] double bytes(const SplitPlan& plan) const { return backend_.bytes_for(work(plan)); }

 private:
  Backend<T>& backend_;
  const HostMatrix& matrix_;
  const WorkloadFor<T>& workload_;
};

}  // namespace

bool prefers_panels(const HostMatrix& matrix) {
  return !matrix.is_dense() && matrix.nonzeros() >= 4 * std::max(kHostPanel, kEntriesPerTerm * matrix.cols());
}

template <class T>
SplitPlan plan_split(const Device& device, Backend<T>& backend, const HostMatrix& matrix,
                     const ForcedPanels& forced, const WorkloadFor<T>& workload) {
  constexpr Index kEntryBytes = kBytes<ColumnIndex> + kBytes<T>;
  const Planner<T> planner(backend, matrix, workload);
  const auto room = static_cast<double>(backend.spare_bytes());
  SplitPlan plan{
      {matrix.rows(), matrix.cols(), matrix.nonzeros(), false, matrix.rows() - matrix.own_rows().size()}};

  // The documents' blocks go to files before they would crowd out the panels.
  SplitPlan in_files = plan;
  in_files.shape.documents_elsewhere = matrix.rows();
  const bool uses_files = !device.is_accelerator() &&
                          (forced.streams || planner.bytes(plan) > (room + planner.bytes(in_files)) / 2);
  if (uses_files) plan = in_files;

  // Where a pass waits for a disk or a bus, wider blocks make fewer passes.
  double own_bytes = 0;
  for (const MatrixPart& part : matrix.own_parts()) {
    own_bytes += static_cast<double>(2 * kEntryBytes * part.nonzeros());
    part.drop_pages();
  }
  SplitPlan wide = plan;
  wide.widening = 2;
  if (matrix.group().any(planner.bytes(plan) + own_bytes > room) &&
      matrix.group().all(planner.bytes(wide) < room * 2 / 3))
    plan = wide;

  const double left = room - planner.bytes(plan);
  const Index best = std::clamp(kEntriesPerTerm * matrix.cols(),
                                device.is_accelerator() ? kGpuPanel : kHostPanel, kLargestPanel);
  // Two panels are in use at a time, and a third for a while as each is made.
  const Index possible =
      std::max(power_of_two_below(left / 4 / kEntryBytes), std::min(2 * matrix.cols(), best));
  plan.panels.cost = forced.cost > 0 ? forced.cost : std::min(best, possible);
  const Workload work = planner.work(plan);
  plan.panels.row_cost = std::max(work.rank, work.normal_width);
  if (uses_files) plan.slab_bytes = plan.panels.cost * kEntryBytes;
  backend.reserve(work);
  if (forced.streams) return plan;

  // What fits stays, with a margin for what the estimates miss.
  const auto spare =
      static_cast<Index>(0.8 * (room - planner.bytes(plan))) - 4 * plan.panels.cost * kEntryBytes;
  plan.panels.device_bytes = device.is_accelerator() ? std::max<Index>(spare, 0) : 0;
  plan.panels.host_bytes = std::max<Index>(device.is_accelerator() ? memory_room() / 2 : spare, 0);
  return plan;
}

template SplitPlan plan_split(const Device&, Backend<float>&, const HostMatrix&, const ForcedPanels&,
                              const WorkloadFor<float>&);
template SplitPlan plan_split(const Device&, Backend<double>&, const HostMatrix&, const ForcedPanels&,
                              const WorkloadFor<double>&);

}  // namespace rankfold
