# RANKFOLD_BUILD_ID: a hash of the headers whose types cross between the library and the CUDA module.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH RANKFOLD_ROOT)
file(GLOB shared_headers CONFIGURE_DEPENDS ${RANKFOLD_ROOT}/kernels/api/*.hpp ${RANKFOLD_ROOT}/src/base/*.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_headers})
set(RANKFOLD_BUILD_ID "")
foreach(header IN LISTS shared_headers)
  file(SHA1 ${header} hash)
  string(SHA1 RANKFOLD_BUILD_ID "${RANKFOLD_BUILD_ID}${hash}")
endforeach()
