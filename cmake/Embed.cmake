include_guard()

# embed(VARIABLE GLOB...) sets the variable to a C++ initializer `{"path", "text"},` for each file that matches, with
# paths from the top of the repository. Editing one of them configures the build again.
function(embed variable)
    file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
    set(entries "")
    foreach(path ${paths})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(READ ${path} text)
        cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(APPEND entries "{\"${path}\", R\"hls(${text})hls\"},\n")
    endforeach()
    set(${variable} "${entries}" PARENT_SCOPE)
endfunction()
