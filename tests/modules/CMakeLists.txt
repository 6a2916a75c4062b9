foreach(name test_sampling test_extremes test_textures test_image test_nn)
    add_test(NAME modules_${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/references.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${name})
    set_tests_properties(modules_${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_test(NAME modules_page COMMAND ${PROJECT_SOURCE_DIR}/scripts/document_modules.py --check)
add_test(NAME example_commands
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/example_commands.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
