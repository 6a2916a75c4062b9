# The tarball and the .deb that `cpack` makes, on Debian. They add two components to what `cmake --install` writes.

# `bundled`: the shared libraries that the .deb depends on and the tarball carries. Each needs a notice below.
install(RUNTIME_DEPENDENCY_SET hlsc_dependencies
        DESTINATION lib/hlsc COMPONENT bundled EXCLUDE_FROM_ALL
        PRE_INCLUDE_REGEXES "^lib(fmt|png16|jpeg|z|zstd)\\.so" PRE_EXCLUDE_REGEXES ".*")
set_target_properties(hlsc hlssim PROPERTIES INSTALL_RPATH $ORIGIN/../lib/hlsc BUILD_WITH_INSTALL_RPATH TRUE)

# `notices`: the licences of what is linked in or bundled. pip may build on a system that is not Debian.
if(SKBUILD)
    set(if_present OPTIONAL)
endif()
foreach(package llvm-22-dev nlohmann-json3-dev libfmt-dev libpng-dev libjpeg62-turbo-dev zlib1g-dev libzstd-dev)
    string(REGEX REPLACE "-dev$" "" library ${package})
    install(FILES /usr/share/doc/${package}/copyright
            DESTINATION share/doc/hlsc/notices RENAME ${library} COMPONENT notices EXCLUDE_FROM_ALL ${if_present})
endforeach()
install(FILES /usr/share/common-licenses/Apache-2.0 # LLVM's notice refers to it
        DESTINATION share/doc/hlsc/notices COMPONENT notices EXCLUDE_FROM_ALL ${if_present})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageContents.cmake)
set(CPACK_PACKAGE_FILE_NAME hlsc-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The hlsc authors")
set(CPACK_PACKAGE_DESCRIPTION "hlsc reads an algorithm and its schedule from a .hls file, and writes an object
and a C header for x86-64, AArch64 or NVIDIA GPUs. This package has the
compiler, the runtime with its headers, and a simulator of the GPU.")
set(CPACK_STRIP_FILES TRUE)
set(CPACK_VERBATIM_VARIABLES TRUE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS TRUE)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev") # to link what hlsc writes

include(CPack)
