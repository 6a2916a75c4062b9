if(HLSC_INSTALL)
    foreach(script installed add_library)
        add_test(NAME packages_${script}
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
    endforeach()
endif()
