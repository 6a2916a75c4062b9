find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(suite formatter diagnostics navigation completion protocol replay)
    add_test(NAME editing_${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(editing_${suite} PROPERTIES ENVIRONMENT HLSC=$<TARGET_FILE:hlsc>)
endforeach()
