include(Embed)

embed(PRELUDE ${PROJECT_SOURCE_DIR}/stdlib/*.hls)
embed(MODULES ${PROJECT_SOURCE_DIR}/stdlib/modules/*.hls ${PROJECT_SOURCE_DIR}/stdlib/modules/*/*.hls)
configure_file(prelude.cpp.in prelude.cpp @ONLY)

hlsc_layer(elaborate USES ir PRIVATE hlsc_syntax SOURCES ${CMAKE_CURRENT_BINARY_DIR}/prelude.cpp)
