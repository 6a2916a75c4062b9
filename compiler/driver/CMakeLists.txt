include(CudaToolkit)

hlsc_layer(driver USES tools format lsp)

add_executable(hlsc main.cpp)
target_link_libraries(hlsc PRIVATE hlsc_driver)
target_compile_definitions(hlsc PRIVATE HLSC_VERSION="${PROJECT_VERSION}")
set_target_properties(hlsc PROPERTIES HLSC_STATIC_LLVM TRUE)
add_dependencies(hlsc hlsrt) # for -emit shared
if(TARGET hlssim)
    add_dependencies(hlsc hlssim)
endif()

# `explain` looks here last. The link is not installed, so that a package knows nothing of the machine that built it.
if(HLSC_PTXAS)
    file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    file(CREATE_LINK ${HLSC_PTXAS} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ptxas SYMBOLIC)
endif()
