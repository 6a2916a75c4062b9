# Every test program and example is also verified as AArch64 code, under qemu-user.

# Never built. It gives the linter a compile command.
add_library(aarch64_guest_lint OBJECT EXCLUDE_FROM_ALL guest/serve.cpp)
target_link_libraries(aarch64_guest_lint PRIVATE hlsrt)

find_program(HLSC_QEMU_AARCH64 qemu-aarch64)
find_program(HLSC_AARCH64_CC aarch64-linux-gnu-gcc)
find_program(HLSC_AARCH64_CXX aarch64-linux-gnu-g++)
if(NOT HLSC_QEMU_AARCH64 OR NOT HLSC_AARCH64_CC OR NOT HLSC_AARCH64_CXX)
    set(reason "This test needs Debian's qemu-user and g++-aarch64-linux-gnu, which ./build.sh test installs.")
    add_test(NAME aarch64 COMMAND sh -c "echo \"$0\"; exit 1" "${reason}")
    return()
endif()

include(ExternalProject)
ExternalProject_Add(aarch64_guest
    SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/guest
    BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/guest
    CMAKE_ARGS --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
               -DCMAKE_C_COMPILER=${HLSC_AARCH64_CC} -DCMAKE_CXX_COMPILER=${HLSC_AARCH64_CXX}
               -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
               -DCMAKE_COMPILE_WARNING_AS_ERROR=${CMAKE_COMPILE_WARNING_AS_ERROR}
    INSTALL_COMMAND ""
    BUILD_ALWAYS TRUE)

add_executable(verify_aarch64 verify_aarch64.cpp)
target_link_libraries(verify_aarch64 PRIVATE hlsc_driver)
target_compile_options(verify_aarch64 PRIVATE -O0)
target_compile_definitions(verify_aarch64 PRIVATE
    HLSC_QEMU="${HLSC_QEMU_AARCH64}" HLSC_CROSS_CC="${HLSC_AARCH64_CC}" HLSC_GUEST="${CMAKE_CURRENT_BINARY_DIR}/guest/serve")
add_dependencies(verify_aarch64 aarch64_guest)

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/tests/*/programs/*.hls ${PROJECT_SOURCE_DIR}/examples/*.hls)
foreach(file ${programs})
    if(file MATCHES "^examples/") # the interpreter takes long over these, so only their own schedules are run
        set(command verify_aarch64 verify ${file} ${verify_options_${file}})
    else()
        set(command ${PROJECT_SOURCE_DIR}/tests/tools/runners/verify.sh $<TARGET_FILE:verify_aarch64> ${file} cpu)
    endif()
    add_test(NAME ${file}:aarch64 COMMAND ${command} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
