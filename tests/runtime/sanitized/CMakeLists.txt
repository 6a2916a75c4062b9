# The runtime, the simulator and the trials without the compiler, for scripts/check-runtime to build with a sanitizer.
cmake_minimum_required(VERSION 3.25)
project(hlsc_sanitized_runtime LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-ffp-contract=off)

add_subdirectory(../../../runtime runtime)
add_subdirectory(../../../runtime/sim sim)
add_subdirectory(../generated generated)
