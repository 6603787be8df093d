add_library(rankfold_api INTERFACE)
target_include_directories(rankfold_api INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rankfold_api INTERFACE rankfold_base)

rankfold_library(host SOURCES host/host_backend.cpp PUBLIC rankfold_api)
rankfold_library(reference SOURCES reference/reference_device.cpp PUBLIC rankfold_api PRIVATE rankfold_host)
rankfold_library(cpu SOURCES cpu/cpu_device.cpp cpu/dense_rows.cpp cpu/simd.cpp
  PUBLIC rankfold_api PRIVATE rankfold_host rankfold_highway rankfold_blas)

if(RANKFOLD_HAS_CUDA)
  add_subdirectory(cuda)
endif()
