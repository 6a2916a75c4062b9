include(Embed)
find_package(nlohmann_json REQUIRED)

embed(MANUAL ${PROJECT_SOURCE_DIR}/docs/directives.md)
configure_file(manual_text.cpp.in manual_text.cpp @ONLY)

hlsc_layer(lsp USES tools format PRIVATE nlohmann_json::nlohmann_json
               SOURCES ${CMAKE_CURRENT_BINARY_DIR}/manual_text.cpp)
target_compile_options(hlsc_lsp PRIVATE -O1) # quicker to build, and its time goes on the other layers
