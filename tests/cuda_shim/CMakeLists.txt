# The shipped kernels and bindings as host C++, under this folder's cuda_runtime.h.
set(kernel_sources ${VSMCORE_CUDA_SOURCES} broken_kernels.cu)
set(host_sources ${VSMCORE_CUDA_SOURCES} cuda_runtime.cpp)
list(FILTER kernel_sources INCLUDE REGEX "\\.cu$")
list(FILTER host_sources INCLUDE REGEX "\\.cpp$")
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
include_directories(BEFORE .)
add_compile_options(-fno-strict-aliasing)

add_library(cuda_shim_host OBJECT ${host_sources})
target_link_libraries(cuda_shim_host PRIVATE pybind11::module)
target_compile_options(cuda_shim_host PRIVATE ${VSMCORE_QUICK_BUILD_FLAGS})

add_library(cuda_shim_fibers OBJECT fibers.cpp)

# Each basic block of a kernel calls fibers.cpp, which counts it as a unit of work.
pybind11_add_module(cuda_shim ${kernel_sources})
target_compile_options(cuda_shim PRIVATE -fsanitize-coverage=trace-pc)
target_link_libraries(cuda_shim PRIVATE cuda_shim_host cuda_shim_fibers Threads::Threads)
set_target_properties(cuda_shim PROPERTIES OUTPUT_NAME _cuda)
install(TARGETS cuda_shim DESTINATION vsmcore_shim)

# The same with blocks on real threads, and the kernels alone under ThreadSanitizer. It is not
# pybind11_add_module, which would strip the line numbers that a report needs.
add_library(cuda_shim_races_fibers OBJECT EXCLUDE_FROM_ALL fibers.cpp)
target_compile_definitions(cuda_shim_races_fibers PUBLIC SHIM_RACES)

add_library(cuda_shim_races MODULE EXCLUDE_FROM_ALL ${kernel_sources})
target_compile_options(cuda_shim_races PRIVATE -fsanitize=thread -O1 -g1)
target_link_options(cuda_shim_races PRIVATE -fsanitize=thread)
target_link_libraries(cuda_shim_races PRIVATE cuda_shim_host cuda_shim_races_fibers Threads::Threads)
set_target_properties(cuda_shim_races PROPERTIES
  PREFIX "" OUTPUT_NAME _cuda LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/races/vsmcore_shim_races)
