include(CudaToolkit)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(runtime_tests ${sources})
target_link_libraries(runtime_tests PRIVATE hlsc_doctest_main hlsrt_static)
target_include_directories(runtime_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(runtime_tests PRIVATE -O0)

add_test(NAME runtime COMMAND runtime_tests --test-suite-exclude=cuda,fresh)
add_test(NAME runtime_cuda COMMAND runtime_tests --test-suite=cuda)
add_test(NAME runtime_fresh COMMAND runtime_tests --test-suite=fresh)
add_test(NAME runtime_manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
set_tests_properties(runtime_cuda runtime_fresh PROPERTIES
    ENVIRONMENT "HLS_CUDA_DRIVER=${PROJECT_BINARY_DIR}/lib/libhlssim.so;HLS_SIM_DEVICE_COUNT=2")

add_subdirectory(generated)
file(GLOB_RECURSE benchmark_sources ${PROJECT_SOURCE_DIR}/benchmarks/*.c)
add_library(benchmark_sources OBJECT EXCLUDE_FROM_ALL ${benchmark_sources}) # for the linter
target_compile_options(benchmark_sources PRIVATE -mavx2 -mfma)

hlsc_require_cuda_toolkit(runtime_matches_toolkit found)
if(found)
    add_executable(runtime_toolkit_test toolkit/api_test.cpp)
    target_include_directories(runtime_toolkit_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
    target_include_directories(runtime_toolkit_test SYSTEM PRIVATE ${HLSC_CUDA_INCLUDE_DIR})
    add_test(NAME runtime_matches_toolkit
        COMMAND sh -c "\"$0\" >copy.ptx && \"$1\" -arch=sm_75 copy.ptx -o copy.cubin"
                $<TARGET_FILE:runtime_toolkit_test> ${HLSC_PTXAS})
endif()
