# The target gpu_bundle leaves build/gpu-bundle: the CUDA tests and benchmarks, for a machine with a GPU and no compiler.
set(HLSC_GPU_PROGRAMS "" CACHE STRING "More folders whose .hls files go into the GPU bundle")

add_executable(compare_targets compare_targets.cpp arguments.cpp)
target_link_libraries(compare_targets PRIVATE hlsrt ${CMAKE_DL_LIBS})
target_include_directories(compare_targets PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)

add_executable(resident_tests resident.cpp)
target_link_libraries(resident_tests PRIVATE hlsc_doctest_main blur_cuda hlsrt ${CMAKE_DL_LIBS})
target_include_directories(resident_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(resident_tests PRIVATE -O0)

set(sim ${PROJECT_SOURCE_DIR}/runtime/sim)
add_executable(texture_tests textures.cpp ../runtime/fixtures.cpp ${sim}/sampler.cpp ${sim}/type.cpp)
target_link_libraries(texture_tests PRIVATE hlsc_doctest_main hlsrt_static)
target_include_directories(texture_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(texture_tests PRIVATE -O0)

# benchmarks.sh builds this by hand. The target is for the warnings and the linter.
add_library(mock_cublas OBJECT mock_cublas.c)

file(GLOB_RECURSE programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/*.hls)
list(FILTER programs INCLUDE REGEX "/programs/[^/]*$")
foreach(folder ${PROJECT_SOURCE_DIR}/examples ${HLSC_GPU_PROGRAMS})
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    file(GLOB more CONFIGURE_DEPENDS ${folder}/*.hls)
    if(NOT more)
        message(SEND_ERROR "HLSC_GPU_PROGRAMS names ${folder}, which holds no .hls file")
    endif()
    list(APPEND programs ${more})
endforeach()

set(compiled "")
foreach(program ${programs})
    # tests/core/programs/scan.hls becomes core-scan.
    string(REGEX REPLACE "/programs(/[^/]+)$" "\\1" name ${program})
    string(REGEX REPLACE "^.*/([^/]+)/([^/]+)\\.hls$" "\\1-\\2" name ${name})
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/programs/${name})
    add_custom_command(OUTPUT ${folder}.done
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile.sh ${PROJECT_BINARY_DIR}/bin/hlsc ${program} ${folder}
        COMMAND ${CMAKE_COMMAND} -E touch ${folder}.done
        DEPENDS hlsc compile.sh ${program}
        VERBATIM)
    list(APPEND compiled ${folder}.done)
endforeach()

if(TARGET python_package)
    set(python ${PROJECT_BINARY_DIR}/venv/bin/python)
endif()
add_custom_target(gpu_bundle
    COMMAND ${CMAKE_COMMAND} -E env HLSC_PYTHON=${python}
            ${CMAKE_CURRENT_SOURCE_DIR}/assemble.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${compiled}
    DEPENDS ${compiled} compare_targets resident_tests texture_tests hlsrt hlsrt_static
    VERBATIM)
if(python)
    add_dependencies(gpu_bundle python_package)
    add_test(NAME gpu_bundle_python COMMAND ${PROJECT_BINARY_DIR}/gpu-bundle/run.sh python)
    set_tests_properties(gpu_bundle_python PROPERTIES
        FIXTURES_REQUIRED gpu_bundle ENVIRONMENT "HLS_CUDA_DRIVER=${PROJECT_BINARY_DIR}/lib/libhlssim.so;PYTHON=${python}")
endif()

add_test(NAME gpu_bundle_builds COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target gpu_bundle)
add_test(NAME gpu_bundle_on_simulator COMMAND ${PROJECT_BINARY_DIR}/gpu-bundle/run.sh small)
add_test(NAME gpu_bundle_sees_faults
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sees_faults.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_test(NAME benchmarks_on_simulator
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/benchmarks.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
set_tests_properties(benchmarks_on_simulator PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(gpu_bundle_builds PROPERTIES FIXTURES_SETUP gpu_bundle RUN_SERIAL TRUE)
# The examples take minutes there, and have tests of their own.
set_tests_properties(gpu_bundle_on_simulator PROPERTIES
    FIXTURES_REQUIRED gpu_bundle
    ENVIRONMENT "HLS_CUDA_DRIVER=${PROJECT_BINARY_DIR}/lib/libhlssim.so;PROGRAMS=core-*")

include(CudaToolkit)
add_test(NAME tiled_examples
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tiles.sh $<TARGET_FILE:hlsc> ${HLSC_PTXAS} ${HLSC_NVDISASM}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
