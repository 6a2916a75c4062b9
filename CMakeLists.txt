cmake_minimum_required(VERSION 3.25)
project(hlsc VERSION 0.1.0 DESCRIPTION "Compiler for image and array code" LANGUAGES C CXX)

option(HLSC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HLSC_INSTALL "Add the rules that install hlsc" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The constant folder, the interpreter and the simulator must round exactly as written.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

# Most of a file's time goes on the templates that it shares with its neighbours.
option(HLSC_UNITY "Compile each folder as one unit, for a quicker first build and slower edits" ON)
function(hlsc_compile_together target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${HLSC_UNITY} UNITY_BUILD_BATCH_SIZE 0)
    # GCC would take the included sources for headers.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

add_subdirectory(runtime)
add_subdirectory(runtime/sim)
add_subdirectory(compiler)

include(cmake/PublicTargets.cmake)
include(cmake/hlscAddLibrary.cmake)
if(HLSC_INSTALL)
    include(cmake/Install.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/Packages.cmake)
    endif()
endif()

add_subdirectory(python)

if(HLSC_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
