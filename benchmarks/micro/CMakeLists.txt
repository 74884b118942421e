find_package(benchmark REQUIRED)

add_executable(micro_cpu nn.cpp outputs.cpp peaks.cpp search.cpp sentences.cpp text.cpp word2vec.cpp)
add_simd_levels(micro_cpu multiply_add.cpp)
target_link_libraries(micro_cpu PRIVATE vsm_cpu benchmark::benchmark_main)
