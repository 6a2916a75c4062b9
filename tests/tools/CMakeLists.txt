include(CudaToolkit)

hlsc_unit_tests(tools hlsc_tools)
hlsc_compile_together(tools_tests)

set(hlsc $<TARGET_FILE:hlsc>)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

foreach(script command_line explain header runners tune)
    add_test(NAME ${script} COMMAND ${here}/${script}.sh ${hlsc})
endforeach()

# Every .hls file in a folder named `errors` or `programs`, every example and every page is a test, named by its path.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests/*.hls)
file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples/*.hls
     ${PROJECT_SOURCE_DIR}/benchmarks/unseen/*.hls)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/docs/*.md)
hlsc_require_cuda_toolkit(programs_ptxas has_toolkit)

function(add_file_test name runner file)
    add_test(NAME ${name} COMMAND ${here}/runners/${runner}.sh ${hlsc} ${file} ${ARGN}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(file ${files} ${examples})
    if(file MATCHES "/errors/[^/]*$")
        add_file_test(${file} diagnostics ${file})
    elseif(file MATCHES "/programs/[^/]*$" OR file IN_LIST examples)
        add_file_test(${file}:cpu verify ${file} cpu ${verify_options_${file}})
        add_file_test(${file}:cuda verify ${file} cuda ${verify_options_${file}})
        if(has_toolkit)
            add_file_test(${file}:ptxas assemble ${file} ${HLSC_PTXAS})
        endif()
    endif()
endforeach()

add_file_test(documentation documentation "${pages}")
add_file_test(directive_reference nests docs/directives.md compiler/ir/directive.cpp)
add_file_test(gpu_guide excerpts docs/gpu.md)
add_file_test(tutorial excerpts docs/tutorial.md)
