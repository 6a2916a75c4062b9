# pip builds this for a wheel. The build in build/ does so too if build/venv has nanobind, into build/python.
if(NOT SKBUILD)
    set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT SKBUILD AND NOT nanobind_ROOT)
    return()
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# The compiler is a program of its own. This has the runtime, and only as much of LLVM as loads an object.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
set(codegen ${PROJECT_SOURCE_DIR}/compiler/codegen)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN hlsc
                    ${sources} ${codegen}/loaded_code.cpp ${codegen}/host_processor.cpp)
hlsc_compile_together(_native)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/compiler)
target_include_directories(_native SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(_native PRIVATE FMT_HEADER_ONLY HLSC_VERSION="${PROJECT_VERSION}")
# Other packages bring their own LLVM, zlib and C++ library into the process, so this neither exports nor loads one. LLVM
# names the compressors, but nothing here reaches them.
target_link_libraries(_native PRIVATE hlsrt_static LLVMExecutionEngine LLVMRuntimeDyld LLVMObject LLVMSupport -l:libz.a -l:libzstd.a)
target_link_options(_native PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)
set(package ${PROJECT_BINARY_DIR}/python/hlsc)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} SKIP_BUILD_RPATH TRUE)

# A version does not tell two builds apart, and a cache must.
add_custom_command(OUTPUT ${package}/compiler.sha256 DEPENDS hlsc VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E sha256sum bin/hlsc > ${package}/compiler.sha256
                   WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_target(python_package ALL DEPENDS _native ${package}/compiler.sha256)

file(GLOB modules CONFIGURE_DEPENDS hlsc/*.py*)
file(MAKE_DIRECTORY ${package})
foreach(path ${modules} ${PROJECT_BINARY_DIR}/bin)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS _native LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/compiler.sha256 DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${licence} DESTINATION share/doc/hlsc/notices RENAME nanobind COMPONENT python EXCLUDE_FROM_ALL)
