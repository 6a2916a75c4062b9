# hlsc_add_library(NAME SOURCE FILE
#                  [TARGET cpu|cuda] [ALGORITHM NAME] [SCHEDULE LABEL] [ARCH NAME...] [GPU NAME...]
#                  [DEFINES NAME=VALUE...] [IMPORT_DIRECTORIES FOLDER...] [FLAGS WORD...]
#                  [RUNTIME static|shared|none])
#
# Declares the static library NAME: the object that hlsc makes of FILE. Linking it brings in the folder of FILE's
# header, and the runtime.
include_guard(GLOBAL)

# The function keeps these policies, whatever its caller's are. DEPFILE depends on one.
cmake_policy(VERSION 3.25)

function(hlsc_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;TARGET;ALGORITHM;SCHEDULE;RUNTIME"
                          "ARCH;GPU;DEFINES;IMPORT_DIRECTORIES;FLAGS")
    set(caller "hlsc_add_library(${name})")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        list(JOIN arg_UNPARSED_ARGUMENTS " " words)
        message(FATAL_ERROR "${caller} does not understand: ${words}")
    endif()
    # A list may be empty, as when it comes from a variable.
    list(FILTER arg_KEYWORDS_MISSING_VALUES INCLUDE REGEX "^(SOURCE|TARGET|ALGORITHM|SCHEDULE|RUNTIME)$")
    if(arg_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "${caller} needs a value after ${arg_KEYWORDS_MISSING_VALUES}")
    endif()
    if(NOT DEFINED arg_SOURCE)
        message(FATAL_ERROR "${caller} needs SOURCE and a .hls file")
    endif()
    if(NOT DEFINED arg_RUNTIME)
        set(arg_RUNTIME static)
    elseif(NOT arg_RUNTIME MATCHES "^(static|shared|none)$")
        message(FATAL_ERROR "${caller} needs static, shared or none after RUNTIME, not '${arg_RUNTIME}'")
    endif()

    set(options "")
    foreach(keyword TARGET ALGORITHM SCHEDULE ARCH GPU)
        if(NOT "${arg_${keyword}}" STREQUAL "")
            string(TOLOWER ${keyword} option)
            list(JOIN arg_${keyword} , value)
            list(APPEND options -${option} ${value})
        endif()
    endforeach()
    foreach(definition IN LISTS arg_DEFINES)
        list(APPEND options -D ${definition})
    endforeach()
    foreach(imports IN LISTS arg_IMPORT_DIRECTORIES)
        cmake_path(ABSOLUTE_PATH imports NORMALIZE)
        list(APPEND options -I ${imports})
    endforeach()

    cmake_path(ABSOLUTE_PATH arg_SOURCE NORMALIZE OUTPUT_VARIABLE source)
    cmake_path(GET source STEM LAST_ONLY stem)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.hlsc)
    set(products ${folder}/${stem}.o ${folder}/${stem}.h)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${products}
        COMMAND hlsc::hlsc ${source} -o ${folder} -emit obj,header,deps ${options} ${arg_FLAGS}
        DEPENDS hlsc::hlsc ${source}
        DEPFILE ${folder}/${stem}.d
        COMMENT "Compiling ${arg_SOURCE} for ${name}"
        COMMAND_EXPAND_LISTS VERBATIM)

    add_library(${name} STATIC ${products})
    # An object has no language, and the caller's project may have enabled only one.
    if(CMAKE_C_COMPILER_LOADED)
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    else()
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    endif()
    target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${folder}>)
    if(arg_RUNTIME STREQUAL "none")
        target_include_directories(${name} INTERFACE
            $<TARGET_PROPERTY:hlsc::runtime_static,INTERFACE_INCLUDE_DIRECTORIES>)
    else()
        target_link_libraries(${name} INTERFACE hlsc::runtime_${arg_RUNTIME})
        # With both runtimes in one program, the order of linking would decide which it calls. CMake now refuses that.
        set_target_properties(${name} PROPERTIES
            INTERFACE_HLSC_RUNTIME ${arg_RUNTIME} COMPATIBLE_INTERFACE_STRING HLSC_RUNTIME)
    endif()
    target_link_libraries(${name} INTERFACE m) # for `extern fn`
endfunction()
