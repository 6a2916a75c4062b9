find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# A program with the property HLSC_STATIC_LLVM runs where LLVM is not installed. The others link sooner.
llvm_map_components_to_libnames(archives X86 AArch64 NVPTX Passes ExecutionEngine)
add_library(hlsc_static_llvm INTERFACE)
target_link_libraries(hlsc_static_llvm INTERFACE ${archives})
target_link_options(hlsc_static_llvm INTERFACE LINKER:--as-needed) # LLVM names libraries that we never reach

hlsc_layer(codegen USES lower PRIVATE $<IF:$<BOOL:$<TARGET_PROPERTY:HLSC_STATIC_LLVM>>,hlsc_static_llvm,LLVM>)
target_include_directories(hlsc_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(hlsc_codegen PUBLIC hlsrt_static)
