# The shipped kernels and bindings as host C++, under this folder's cuda_runtime.h.
set(sources ${VSMCORE_CUDA_SOURCES} broken_kernels.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)

pybind11_add_module(cuda_shim ${sources} fibers.cpp)
set_target_properties(cuda_shim PROPERTIES OUTPUT_NAME _cuda)
target_include_directories(cuda_shim BEFORE PRIVATE .)
target_compile_options(cuda_shim PRIVATE -fno-strict-aliasing)
install(TARGETS cuda_shim DESTINATION vsmcore_shim)
