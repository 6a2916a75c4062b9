# Finds the parts of the CUDA Toolkit that the tests use. Building hlsc and compiling for `cuda` need none of them.
#
#   HLSC_PTXAS, HLSC_NVDISASM    programs
#   HLSC_CUDA_INCLUDE_DIR        the folder that holds cuda.h
#
# An installed toolkit comes first, then the packages that build.sh fetches. A part that is missing ends in -NOTFOUND,
# and is looked for again at the next configure.
include_guard(GLOBAL)

block()
    set(cache $ENV{HOME}/.cache)
    if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
        set(cache $ENV{XDG_CACHE_HOME})
    endif()
    set(roots /usr/local/cuda ${cache}/hlsc/cuda-13.0/nvidia/cu13)

    find_program(HLSC_PTXAS ptxas HINTS ENV CUDA_HOME PATHS ${roots} PATH_SUFFIXES bin)
    cmake_path(GET HLSC_PTXAS PARENT_PATH bin)
    find_program(HLSC_NVDISASM nvdisasm HINTS ${bin} PATHS ${roots} PATH_SUFFIXES bin)
    find_path(HLSC_CUDA_INCLUDE_DIR cuda.h HINTS ${bin}/.. PATHS ${roots} PATH_SUFFIXES include)
endblock()

# Sets `result` to whether the toolkit was found. If not, adds a test `name` that fails and says why, to stand in for
# the tests that the caller cannot declare.
function(hlsc_require_cuda_toolkit name result)
    if(HLSC_PTXAS AND HLSC_CUDA_INCLUDE_DIR)
        set(${result} TRUE PARENT_SCOPE)
        return()
    endif()
    set(${result} FALSE PARENT_SCOPE)
    set(reason "This test needs the CUDA Toolkit's ptxas and cuda.h. Set CUDA_HOME, or run ./build.sh test to fetch them.")
    add_test(NAME ${name} COMMAND sh -c "echo \"$0\"; exit 1" "${reason}")
endfunction()
