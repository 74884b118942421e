cmake_minimum_required(VERSION 3.25.2)  # The first that knows C++20 for nvcc.
project(vsmcore LANGUAGES CXX)

if(WIN32 AND NOT MINGW)
  message(FATAL_ERROR
    "On Windows, vsmcore is built with MinGW-w64's GCC, because its kernels use GCC's vector "
    "extensions. Put that g++ on the PATH, and set CXX=g++.")
endif()

set(VSMCORE_CUDA AUTO CACHE STRING "Build the CUDA kernels: ON, OFF, or AUTO if nvcc is found")
option(VSMCORE_STRICT "Fail if a CUDA kernel spills registers or uses local memory" OFF)
option(VSMCORE_SHIM "Build the CUDA kernels for the tests' emulator too" OFF)
option(VSMCORE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(VSMCORE_SIMULATOR "Build the simulator of a GPU's schedule" OFF)
option(VSMCORE_BENCHMARKS "Build the microbenchmarks, which need Google Benchmark" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation would mix the SIMD levels, and it breaks CUDA objects.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

include_directories(. csrc)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
if(MINGW)
  add_compile_definitions(MS_WIN64)  # Python's headers work this out only for MSVC.
  add_link_options(-static)  # Python does not search the PATH for the compiler's own DLLs.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC aligns some AVX values on this stack to only 16 bytes, and then moves them with
    # instructions that need 32 (its bug 54412). The option needs binutils 2.38.
    add_compile_options(-Wa,-muse-unaligned-vector-move)
  endif()
endif()
if(VSMCORE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
  # With the sanitizers, pybind11 and unrolled kernels take several times as long to compile at -O3.
  set(VSMCORE_QUICK_BUILD_FLAGS -O1)
endif()

add_library(vsm_cpu STATIC
  csrc/clustering/exchange.cpp
  csrc/clustering/split_tree.cpp
  csrc/counts/row_counter.cpp
  csrc/cpu/doc2vec_inference.cpp
  csrc/cpu/levels.cpp
  csrc/cpu/row_copies.cpp
  csrc/cpu/sampling_tables.cpp
  csrc/cpu/thread_pool.cpp
  csrc/cpu/top_k.cpp
  csrc/cpu/word2vec.cpp
  csrc/cpu/word2vec_rounds.cpp
  csrc/graph/exact_step.cpp
  csrc/graph/graph.cpp
  csrc/graph/walker.cpp
  csrc/linear/input_rows.cpp
  csrc/linear/levels.cpp
  csrc/linear/objective.cpp
  csrc/linear/output_layer.cpp
  csrc/linear/text_reader.cpp
  csrc/linear/trainer.cpp
  csrc/linear/training_texts.cpp
  csrc/ngram/arpa.cpp
  csrc/ngram/arpa_words.cpp
  csrc/ngram/bloom_level.cpp
  csrc/ngram/hash_level.cpp
  csrc/ngram/kenlm_probing.cpp
  csrc/ngram/kenlm_query.cpp
  csrc/ngram/kenlm_trie.cpp
  csrc/ngram/kenlm_writing.cpp
  csrc/ngram/linking.cpp
  csrc/ngram/paths.cpp
  csrc/ngram/scorer.cpp
  csrc/ngram/smoothing.cpp
  csrc/ngram/sorting.cpp
  csrc/ngram/trie_level.cpp
  csrc/text/character_map.cpp
  csrc/text/encoder.cpp
  csrc/text/labelled_lines.cpp
  csrc/text/pairs.cpp
  csrc/text/piece_cache.cpp
  csrc/text/splitter.cpp
  csrc/text/subwords.cpp
  csrc/text/unicode.cpp
  csrc/text/unigram.cpp
  csrc/text/utf8.cpp
  csrc/text/vector_rows.cpp
  csrc/text/word_ids.cpp
  csrc/text/word_scanner.cpp
  csrc/text/word_table.cpp)
target_link_libraries(vsm_cpu PUBLIC Threads::Threads)

# Compiles `source` into `target` once for each SIMD level, in the namespace VSM_LEVEL.
# levels.cpp checks the processor for the same features.
function(add_simd_levels target source)
  set(levels baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
    list(APPEND levels avx2 avx512)
    set(avx2_flags -mavx2 -mfma -mbmi2 -mf16c -mprfchw)
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
    target_compile_definitions(${target} PUBLIC VSM_X86_LEVELS)
  endif()
  foreach(level IN LISTS levels)
    add_library(${target}_${level} OBJECT ${source})
    target_compile_definitions(${target}_${level} PRIVATE VSM_LEVEL=${level})
    target_compile_options(${target}_${level} PRIVATE
      -ffp-contract=fast -fno-math-errno ${${level}_flags} ${VSMCORE_QUICK_BUILD_FLAGS})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${level}>)
  endforeach()
endfunction()

file(GLOB nn_sources CONFIGURE_DEPENDS csrc/cpu/nn/*.cpp)
add_simd_levels(vsm_cpu "csrc/cpu/kernels.cpp;csrc/cpu/doc2vec_epoch.cpp;csrc/linear/kernels.cpp;${nn_sources}")

add_library(vsm_quantizer STATIC csrc/quantizer/kmeans.cpp)
target_link_libraries(vsm_quantizer PUBLIC vsm_cpu)
add_simd_levels(vsm_quantizer csrc/quantizer/kernels.cpp)

pybind11_add_module(_cpu
  csrc/bindings/cpu_arpa.cpp
  csrc/bindings/cpu_clustering.cpp
  csrc/bindings/cpu_counts.cpp
  csrc/bindings/cpu_decoder.cpp
  csrc/bindings/cpu_graph.cpp
  csrc/bindings/cpu_kenlm_writing.cpp
  csrc/bindings/cpu_kernels.cpp
  csrc/bindings/cpu_linear_scoring.cpp
  csrc/bindings/cpu_linear_training.cpp
  csrc/bindings/cpu_linear_words.cpp
  csrc/bindings/cpu_module.cpp
  csrc/bindings/cpu_ngram_building.cpp
  csrc/bindings/cpu_ngram_scoring.cpp
  csrc/bindings/cpu_ngram_state.cpp
  csrc/bindings/cpu_nn.cpp
  csrc/bindings/cpu_quantizer.cpp
  csrc/bindings/cpu_subwords.cpp
  csrc/bindings/cpu_text.cpp)
target_link_libraries(_cpu PRIVATE vsm_cpu vsm_quantizer)
target_compile_options(_cpu PRIVATE ${VSMCORE_QUICK_BUILD_FLAGS})
install(TARGETS _cpu DESTINATION vsmcore)

file(GLOB VSMCORE_CUDA_SOURCES CONFIGURE_DEPENDS cuda/*.cu cuda/nn/*.cu cuda/*.cpp)
if(VSMCORE_CUDA STREQUAL "AUTO" AND WIN32)
  set(VSMCORE_CUDA OFF)  # There, nvcc works only with MSVC.
elseif(VSMCORE_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit 12.0 QUIET)
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT (CUDAToolkit_FOUND AND CMAKE_CUDA_COMPILER))
    set(VSMCORE_CUDA OFF)
  endif()
endif()
if(VSMCORE_CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    find_package(CUDAToolkit REQUIRED)
    if(CUDAToolkit_VERSION VERSION_LESS 12.8)
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 90)
    else()
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 90-real 100-real 120)
    endif()
  endif()
  enable_language(CUDA)
  add_subdirectory(cuda)
endif()

if(VSMCORE_SHIM)
  add_subdirectory(tests/cuda_shim)
endif()
if(VSMCORE_SIMULATOR)
  pybind11_add_module(lockstep_kernel benchmarks/lockstep_kernel.cpp)
  set_target_properties(lockstep_kernel PROPERTIES LIBRARY_OUTPUT_DIRECTORY benchmarks)
  target_compile_options(lockstep_kernel PRIVATE -ffp-contract=fast)
endif()
if(VSMCORE_BENCHMARKS)
  add_subdirectory(benchmarks/micro)
endif()
