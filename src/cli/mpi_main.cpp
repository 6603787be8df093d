// rankfold-mpi: the same command line, with MPI behind the library's group.
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "cli/program.hpp"
#include "cli/terminal.hpp"

namespace rankfold::cli {
namespace {

int sum(void* /*user*/, void* values, std::int64_t count, rankfold_precision precision) {
  return MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count),
                       precision == RANKFOLD_FLOAT32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int broadcast(void* /*user*/, void* bytes, std::int64_t count, std::int32_t root) {
  return MPI_Bcast(bytes, static_cast<int>(count), MPI_BYTE, root, MPI_COMM_WORLD);
}

/// The cores that this process may use, or its share of those that all on the machine may use.
int threads_among(MPI_Comm neighbours) {
  int count = 1;
  MPI_Comm_size(neighbours, &count);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  cpu_set_t all = own;
  MPI_Allreduce(MPI_IN_PLACE, &all, sizeof all, MPI_BYTE, MPI_BOR, neighbours);
  return std::max(1, std::min(CPU_COUNT(&own), CPU_COUNT(&all) / count));
}

/// The lowest rank that failed prints its message. The library's errors reach every rank, but one from
/// outside it leaves the others at work, and they must then be stopped.
void report(const Ending& ending, int rank, int ranks, MPI_Comm at_the_end) {
  using namespace std::chrono_literals;
  int first_failed = ending.error.empty() ? ranks : rank;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, at_the_end, &request);
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  for (int all_here = 0; MPI_Test(&request, &all_here, MPI_STATUS_IGNORE) == MPI_SUCCESS && all_here == 0;) {
    if (!ending.error.empty() && std::chrono::steady_clock::now() > deadline) {
      print_message(ending.error);
      MPI_Abort(MPI_COMM_WORLD, ending.exit_status);
    }
    std::this_thread::sleep_for(1ms);
  }
  if (first_failed == rank) print_message(ending.error);
}

int run(int argc, char** argv) {
  rankfold_group group{.size = sizeof group, .sum = sum, .broadcast = broadcast};
  MPI_Comm_rank(MPI_COMM_WORLD, &group.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &group.ranks);
  MPI_Comm neighbours = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
  MPI_Comm_rank(neighbours, &group.local_rank);
  MPI_Comm at_the_end = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &at_the_end);

  const int threads = threads_among(neighbours);
  const Ending ending =
      run_program(argc, argv, {&group, std::getenv("OMP_NUM_THREADS") != nullptr ? 0 : threads});
  report(ending, group.rank, group.ranks, at_the_end);
  return ending.exit_status;
}

}  // namespace
}  // namespace rankfold::cli

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = rankfold::cli::run(argc, argv);
  MPI_Finalize();
  return status;
}
