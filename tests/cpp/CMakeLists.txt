hlsc_add_library(on_cpu SOURCE on_cpu.hls TARGET cpu RUNTIME shared)
hlsc_add_library(on_gpu SOURCE on_gpu.hls TARGET cuda RUNTIME shared)

function(add_cpp_test name)
    add_executable(${name}_tests ${name}.cpp)
    set_target_properties(${name}_tests PROPERTIES CXX_STANDARD 17)
    target_compile_options(${name}_tests PRIVATE -O0 -pedantic)
    target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime/sim)
    target_link_libraries(${name}_tests PRIVATE hlsc_doctest_main on_cpu on_gpu hlssim)
    add_test(NAME cpp_${name} COMMAND ${name}_tests)
    set_tests_properties(cpp_${name} PROPERTIES ENVIRONMENT HLS_CUDA_DRIVER=${PROJECT_BINARY_DIR}/lib/libhlssim.so)
endfunction()

set(directories ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_cpp_test(buffer)
add_test(NAME cpp_manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${directories})

function(imports_halide result python)
    execute_process(COMMAND ${python} -c "import halide" RESULT_VARIABLE status ERROR_QUIET)
    if(status)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(HLSC_HALIDE_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin VALIDATOR imports_halide)

if(NOT HLSC_HALIDE_PYTHON)
    set(reason "skipped: this needs PyPI's halide in build/venv, or -DHLSC_HALIDE_PYTHON")
    foreach(name cpp_with_halide cpp_from_halide)
        add_test(NAME ${name} COMMAND sh -c "echo \"$0\"; exit 77" "${reason}")
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
    add_library(with_halide_tests OBJECT EXCLUDE_FROM_ALL with_halide.cpp) # gives the linter a compile command
    return()
endif()

execute_process(COMMAND ${HLSC_HALIDE_PYTHON} -c "import halide; print(halide.install_dir(), end='')"
                OUTPUT_VARIABLE halide COMMAND_ERROR_IS_FATAL ANY)
set(compiled_by_halide halide_slope.h halide_slope.o halide_gpu_slope.h halide_gpu_slope.o halide_runtime.o)
add_custom_command(OUTPUT ${compiled_by_halide}
    COMMAND ${HLSC_HALIDE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/halide_pipelines.py
    DEPENDS halide_pipelines.py
    VERBATIM)
add_cpp_test(with_halide)
target_sources(with_halide_tests PRIVATE ${compiled_by_halide})
target_include_directories(with_halide_tests SYSTEM PRIVATE ${halide}/include ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(with_halide_tests PRIVATE HLSC_HAS_HALIDE)
add_test(NAME cpp_from_halide COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/from_halide.sh ${directories} ${halide})
