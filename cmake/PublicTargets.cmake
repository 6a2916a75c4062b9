# The names by which another project knows our targets, the same after find_package as after add_subdirectory.
function(hlsc_publish target name)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
        add_executable(hlsc::${name} ALIAS ${target})
    else()
        add_library(hlsc::${name} ALIAS ${target})
    endif()
endfunction()

hlsc_publish(hlsc hlsc)
hlsc_publish(hlsrt runtime_shared)
hlsc_publish(hlsrt_static runtime_static)
hlsc_publish(hlssim simulator)

set_target_properties(hlsrt hlsrt_static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
