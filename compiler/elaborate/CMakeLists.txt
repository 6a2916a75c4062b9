# The standard library becomes string literals. Editing it configures the build again.
function(embed variable)
    file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
    foreach(path ${paths})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(READ ${path} text)
        cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(APPEND entries "{\"${path}\", R\"hls(${text})hls\"},\n")
    endforeach()
    set(${variable} "${entries}" PARENT_SCOPE)
endfunction()

embed(PRELUDE ${PROJECT_SOURCE_DIR}/stdlib/*.hls)
embed(MODULES ${PROJECT_SOURCE_DIR}/stdlib/modules/*.hls ${PROJECT_SOURCE_DIR}/stdlib/modules/*/*.hls)
configure_file(prelude.cpp.in prelude.cpp @ONLY)

hlsc_layer(elaborate USES ir PRIVATE hlsc_syntax SOURCES ${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp)
