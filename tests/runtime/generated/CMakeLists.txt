set(runtime ${CMAKE_CURRENT_SOURCE_DIR}/../../../runtime)

# The pipelines that it loads find the runtime in it.
add_executable(runtime_trial trial.cpp faults.cpp)
set_target_properties(runtime_trial PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(runtime_trial PRIVATE ${runtime})
target_compile_options(runtime_trial PRIVATE -O0)
target_link_libraries(runtime_trial PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,hlsrt_static>)
foreach(name malloc aligned_alloc posix_memalign free mmap munmap pthread_create tsearch dlsym)
    target_link_options(runtime_trial PRIVATE LINKER:--wrap=${name})
endforeach()

add_executable(runtime_reload reload.c)
target_include_directories(runtime_reload PRIVATE ${runtime} ${runtime}/include)
target_link_libraries(runtime_reload PRIVATE ${CMAKE_DL_LIBS})

add_test(NAME runtime_generated
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR}/bin/hlsc ${PROJECT_BINARY_DIR}
            buffers threads fork faults repeats reload)

# scripts/check-runtime builds this by hand. The target is for the warnings and the linter.
add_library(through_halide OBJECT through_halide.c)
target_include_directories(through_halide PRIVATE ${runtime}/include)
