# Each test file is one CTest test, named by its path. `tests` builds what they need.
add_custom_target(tests DEPENDS krait)

file(GLOB_RECURSE c_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} base/test_*.c os/test_*.c)
foreach(file IN LISTS c_tests)
    get_filename_component(program ${file} NAME_WE)
    add_executable(${program} EXCLUDE_FROM_ALL ${file})
    target_include_directories(${program} PRIVATE .)
    target_link_libraries(${program} base cmocka)
    add_dependencies(tests ${program})
    add_test(NAME ${file} COMMAND ${program})
    set_tests_properties(${file} PROPERTIES LABELS c TIMEOUT 300)
endforeach()

file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS python_tests)
    add_test(NAME ${file} COMMAND krait -B run.py ${file} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${file} PROPERTIES LABELS python TIMEOUT 300)
endforeach()
