add_executable(kernels_benchmark kernels_benchmark.cpp)
target_link_libraries(kernels_benchmark PRIVATE rankfold_bench rankfold_runtime rankfold_text benchmark::benchmark)

add_executable(latency_benchmark latency_benchmark.cpp)
target_link_libraries(latency_benchmark PRIVATE rankfold benchmark::benchmark_main)

add_executable(limits_benchmark limits_benchmark.cpp)
target_compile_options(limits_benchmark PRIVATE -march=native -ffp-contract=fast)
target_link_libraries(limits_benchmark PRIVATE rankfold_base benchmark::benchmark_main)
