hlsc_add_library(math_library SOURCE library.hls)
add_executable(math_tests integers.cpp sweep.cpp)
target_link_libraries(math_tests PRIVATE hlsc_doctest_main math_library)
add_test(NAME math COMMAND math_tests)

add_test(NAME math_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/code.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
