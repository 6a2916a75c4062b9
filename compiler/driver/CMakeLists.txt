include(CudaToolkit)

hlsc_layer(driver USES tools)

add_executable(hlsc main.cpp)
target_link_libraries(hlsc PRIVATE hlsc_driver)
target_compile_definitions(hlsc PRIVATE HLSC_VERSION="${PROJECT_VERSION}" HLSC_PTXAS="${HLSC_PTXAS}")
add_dependencies(hlsc hlsrt) # for -emit shared
if(TARGET hlssim)
    add_dependencies(hlsc hlssim)
endif()
