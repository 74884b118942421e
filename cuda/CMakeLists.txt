find_package(CUDAToolkit 12.0 REQUIRED)

pybind11_add_module(_cuda ${VSMCORE_CUDA_SOURCES})
set_target_properties(_cuda PROPERTIES
  CUDA_STANDARD 20
  CUDA_VISIBILITY_PRESET hidden
  CUDA_RUNTIME_LIBRARY None)
# A static runtime, and no libcuda: the module then loads on a machine with no driver.
target_link_libraries(_cuda PRIVATE CUDA::cudart_static)

set(ptxas_flags --warn-on-spills,--warn-on-local-memory-usage)
if(VSMCORE_STRICT)
  string(APPEND ptxas_flags ,--warning-as-error)
endif()
target_compile_options(_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xptxas=${ptxas_flags}>")
install(TARGETS _cuda DESTINATION vsmcore)
