add_executable(hlsc_fuzz algorithms.cpp check.cpp draft.cpp edits.cpp expressions.cpp loops.cpp main.cpp merges.cpp
    near_misses.cpp nests.cpp new_funcs.cpp parameters.cpp places.cpp schedules.cpp shrink.cpp stages.cpp storage.cpp
    text.cpp updates.cpp written_stages.cpp)
target_link_libraries(hlsc_fuzz PRIVATE hlsc_tools)
target_compile_options(hlsc_fuzz PRIVATE -O0) # it spends its time in the libraries
hlsc_compile_together(hlsc_fuzz)
add_dependencies(hlsc_fuzz hlssim)

add_test(NAME fuzz:cpu COMMAND hlsc_fuzz -target cpu -cases 150 -shrink 20)
add_test(NAME fuzz:cuda COMMAND hlsc_fuzz -target cuda -cases 100 -shrink 20)
foreach(target cpu cuda)
    add_test(NAME fuzz:${target}:auto COMMAND hlsc_fuzz -target ${target} -schedule auto -cases 40 -shrink 20)
endforeach()
