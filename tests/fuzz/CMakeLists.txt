# A project of its own, since it needs Clang. fuzz.py builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(rankfold_fuzz LANGUAGES C CXX)

set(RANKFOLD_CUDA OFF CACHE STRING "")
set(RANKFOLD_SANITIZE ON CACHE BOOL "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
set(CMAKE_CXX_FLAGS_RELEASE -O1)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-fsanitize=fuzzer-no-link)
add_subdirectory(../.. rankfold EXCLUDE_FROM_ALL)

find_package(LibArchive REQUIRED)
add_executable(fuzz_readers fuzz_readers.cpp)
target_link_libraries(fuzz_readers PRIVATE rankfold_io LibArchive::LibArchive)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer,address,undefined LINKER:--disable-new-dtags
                    LINKER:-rpath,${CMAKE_CURRENT_BINARY_DIR}/rankfold/lib/rankfold)
