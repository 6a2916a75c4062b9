# Read by find_package(hlsc).
if(CMAKE_VERSION VERSION_LESS 3.25)
    set(hlsc_FOUND FALSE)
    set(hlsc_NOT_FOUND_MESSAGE "hlsc needs CMake 3.25 or later")
    return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/hlscTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/hlscAddLibrary.cmake)
