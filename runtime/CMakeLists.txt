# The runtime is C++ that uses nothing of libstdc++ but headers, so that a C compiler can link it.
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp cuda/*.cpp)
add_library(hlsrt_objects OBJECT ${sources})
target_include_directories(hlsrt_objects PRIVATE . include)
target_compile_options(hlsrt_objects PRIVATE -O2 -fno-exceptions -fno-rtti -fvisibility=hidden -U_GLIBCXX_ASSERTIONS)

add_library(hlsrt_static STATIC $<TARGET_OBJECTS:hlsrt_objects>)
add_library(hlsrt SHARED $<TARGET_OBJECTS:hlsrt_objects>)
foreach(library hlsrt_static hlsrt)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME hlsrt LINKER_LANGUAGE C)
    target_include_directories(${library} PUBLIC include)
    target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
# A runtime runs the objects of every earlier ABI, so this changes only if <hls/runtime.h> breaks its callers.
set_target_properties(hlsrt PROPERTIES SOVERSION 0)
# The pools outlive the pipelines that a program loads and unloads.
target_link_options(hlsrt PRIVATE LINKER:-z,nodelete LINKER:--as-needed)

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/hls/*)
foreach(header ${headers})
    configure_file(${header} ${PROJECT_BINARY_DIR}/${header} COPYONLY)
endforeach()
