option(HLSC_LIBFUZZER "Link the libFuzzer targets. The preset `sanitize` has the flags that they need." OFF)

find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)

# Any build compiles the targets, so that they keep up with the code and the linters know their flags.
add_library(libfuzzer_sources OBJECT mutator.cpp parser.cpp readers.cpp seeds.cpp)
target_link_libraries(libfuzzer_sources PRIVATE hlsc_support PNG::PNG)
target_compile_options(libfuzzer_sources PRIVATE -O0) # quicker to build
if(NOT HLSC_LIBFUZZER)
    return()
endif()

add_executable(libfuzzer_parser mutator.cpp parser.cpp)
target_link_libraries(libfuzzer_parser PRIVATE hlsc_elaborate hlsc_format -fsanitize=fuzzer)
# Tracing comparisons would take a quarter of its time, to find words that its dictionary already has.
foreach(target libfuzzer_parser hlsc_support hlsc_syntax hlsc_ir hlsc_elaborate)
    target_compile_options(${target} PRIVATE -fno-sanitize-coverage=trace-cmp)
endforeach()

# The formats by themselves, since the rest of their library would bring in the back end.
file(GLOB formats CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/compiler/tools/formats/*.cpp)
add_library(libfuzzer_formats STATIC ${formats})
target_link_libraries(libfuzzer_formats PUBLIC hlsc_interpret PNG::PNG JPEG::JPEG)

add_executable(libfuzzer_readers readers.cpp)
target_link_libraries(libfuzzer_readers PRIVATE libfuzzer_formats -fsanitize=fuzzer)

add_executable(libfuzzer_seeds seeds.cpp)
target_link_libraries(libfuzzer_seeds PRIVATE libfuzzer_formats)
