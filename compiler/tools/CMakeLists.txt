find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)

include(Embed)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/explain/page)
embed(PAGE_FILES ${page}/*.html ${page}/*.css ${page}/*.js)
configure_file(${page}/assets.cpp.in page_assets.cpp @ONLY)

hlsc_layer(tools USES elaborate bounds interpret schedule autoschedule lower codegen
                 PRIVATE PNG::PNG JPEG::JPEG nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
                 SOURCES ${CMAKE_CURRENT_BINARY_DIR}/page_assets.cpp)
target_link_libraries(hlsc_tools PUBLIC hlsrt_static)
