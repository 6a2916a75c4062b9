# What `cmake --install` writes. hlsc looks for `lib` beside its own folder, so the folders' names are fixed, and no file
# records the prefix.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME product)

install(TARGETS hlsc hlsrt hlsrt_static hlssim EXPORT hlsc RUNTIME_DEPENDENCY_SET hlsc_dependencies
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY runtime/include/hls DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/hlsc/manual)
install(FILES LICENSE DESTINATION share/doc/hlsc RENAME copyright)

write_basic_package_version_file(hlscConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT hlsc NAMESPACE hlsc:: FILE hlscTargets.cmake DESTINATION lib/cmake/hlsc)
install(FILES cmake/hlscConfig.cmake cmake/hlscAddLibrary.cmake ${PROJECT_BINARY_DIR}/hlscConfigVersion.cmake
        DESTINATION lib/cmake/hlsc)

configure_file(cmake/hlsc.pc.in hlsc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hlsc.pc DESTINATION lib/pkgconfig)
