set(examples ${PROJECT_SOURCE_DIR}/examples)

# Adds the test NAME, which runs NAME.sh in an empty folder with the repository and the build folder as arguments.
function(add_script_test name)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endfunction()

add_script_test(alternatives)
add_script_test(application)
add_script_test(benchmarks)
add_script_test(externs)
add_script_test(headers)
add_script_test(instruments)
add_script_test(layers)
set_tests_properties(benchmarks PROPERTIES SKIP_RETURN_CODE 77)

# The application's test builds it by hand. This target is for the warnings and the linter.
hlsc_add_library(unsharp_cpu SOURCE ${examples}/unsharp.hls)
add_executable(sharpen ${examples}/app/sharpen.c)
target_link_libraries(sharpen PRIVATE unsharp_cpu)

hlsc_add_library(graded SOURCE own_externs.hls)
add_executable(own_externs own_externs.c)
target_link_libraries(own_externs PRIVATE graded)
target_compile_options(own_externs PRIVATE -fno-builtin)
add_test(NAME own_externs COMMAND own_externs)

hlsc_add_library(blur_cpu SOURCE ${examples}/blur.hls TARGET cpu RUNTIME shared)
# The GPU bundle runs this one on other machines.
hlsc_add_library(blur_cuda SOURCE ${examples}/blur.hls TARGET cuda ARCH x86-64-v3 RUNTIME shared)

# One object file of tests, linked against each target's blur.
add_library(entry_point_tests OBJECT entry_points.cpp)
target_link_libraries(entry_point_tests PRIVATE hlsc_doctest_main blur_cpu)
target_compile_options(entry_point_tests PRIVATE -O0)
foreach(target cpu cuda)
    add_executable(entry_points_${target}_tests $<TARGET_OBJECTS:entry_point_tests>)
    target_link_libraries(entry_points_${target}_tests PRIVATE hlsc_doctest_main blur_${target})
    add_test(NAME entry_points_${target} COMMAND entry_points_${target}_tests)
endforeach()
set_tests_properties(entry_points_cuda PROPERTIES ENVIRONMENT HLS_CUDA_DRIVER=${PROJECT_BINARY_DIR}/lib/libhlssim.so)

hlsc_add_library(direct_calls SOURCE direct_calls.hls)
hlsc_add_library(profiled SOURCE profiled.hls FLAGS -profile)
add_executable(direct_calls_tests direct_calls.cpp)
target_link_libraries(direct_calls_tests PRIVATE hlsc_doctest_main direct_calls profiled)
target_compile_options(direct_calls_tests PRIVATE -O0)
add_test(NAME direct_calls COMMAND direct_calls_tests)

add_library(huge_tests OBJECT huge.cpp)
target_compile_options(huge_tests PRIVATE -O0)
foreach(target cpu cuda)
    hlsc_add_library(huge_${target} SOURCE huge.hls TARGET ${target} RUNTIME shared)
    add_executable(huge_${target}_tests $<TARGET_OBJECTS:huge_tests>)
    target_link_libraries(huge_${target}_tests PRIVATE hlsc_doctest_main huge_${target})
    add_test(NAME huge_${target} COMMAND huge_${target}_tests --test-case=${target}:*)
endforeach()
target_link_libraries(huge_tests PRIVATE hlsc_doctest_main huge_cpu)
set_tests_properties(huge_cuda PROPERTIES ENVIRONMENT HLS_CUDA_DRIVER=${PROJECT_BINARY_DIR}/lib/libhlssim.so)
