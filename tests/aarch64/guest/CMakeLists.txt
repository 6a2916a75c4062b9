# What runs under the emulator. It is a project of its own, because it needs another compiler.
cmake_minimum_required(VERSION 3.25)
project(hlsc_aarch64_guest LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

add_subdirectory(../../../runtime runtime)
add_executable(serve serve.cpp)
target_link_libraries(serve PRIVATE hlsrt ${CMAKE_DL_LIBS})
