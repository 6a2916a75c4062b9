find_package(doctest REQUIRED)
add_library(hlsc_doctest_main STATIC doctest_main.cpp)
target_link_libraries(hlsc_doctest_main PUBLIC doctest::doctest)
target_compile_options(hlsc_doctest_main PRIVATE -O0) # quicker to build
target_compile_definitions(hlsc_doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                    HLSC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Declares the doctest program NAME_tests from the current folder's *.cpp files, linked to the given libraries.
function(hlsc_unit_tests name)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE hlsc_doctest_main ${ARGN})
    target_compile_options(${name}_tests PRIVATE -O0) # tests spend their time in the libraries
    add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

# The interpreter takes seconds over even one pixel of these, for their halos or their long sums.
set(verify_options_examples/conv_layer.hls -calls 4)
set(verify_options_examples/interpolate.hls -calls 3)
set(verify_options_examples/lens_blur.hls -calls 4)
set(verify_options_examples/local_laplacian.hls -calls 4 -D depth=5)
set(verify_options_examples/stencil_chain.hls -calls 4)

add_subdirectory(frontend)
add_subdirectory(core)
add_subdirectory(runtime)
add_subdirectory(sim)
add_subdirectory(tools)
add_subdirectory(fuzz)
add_subdirectory(editing)
add_subdirectory(libfuzzer)
add_subdirectory(apps)
add_subdirectory(cpp)
add_subdirectory(math)
add_subdirectory(modules)
add_subdirectory(gpu)
add_subdirectory(aarch64)
add_subdirectory(packages)
