# cpack reads this once for each kind of package, to learn which components go into it.
set(components product notices)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    list(APPEND components bundled)
endif()

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component ${components})
    list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build_folder} hlsc ${component} /)
endforeach()
