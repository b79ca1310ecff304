# Which of CPython's Libs are packed. Sets PYTHON_LIB, PYTHON2_LIB and PYTHON_RELEASE, such as 3.13.5.

set(PYTHON_LIB "" CACHE PATH "CPython 3.13's Lib folder, which is packed into the binary")
set(PYTHON2_LIB "" CACHE PATH "CPython 2.7's Lib folder, likewise")

# Checks the folder in `variable`, or finds one. The environment variable of the same name comes first.
function(krait_find_lib variable version)
    set(given "$ENV{${variable}}")
    if(NOT given)
        set(given "${${variable}}")
    endif()
    execute_process(COMMAND ${CMAKE_COMMAND} -E env "${variable}=${given}"
            ${PROJECT_SOURCE_DIR}/tools/find_python_lib.sh ${PROJECT_BINARY_DIR} ${version}
        OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT found)
        message(FATAL_ERROR "${variable} must name a whole Lib of CPython ${version}.")
    endif()
    set(${variable} "${found}" PARENT_SCOPE)
    # The script remembers the choice, and knows when it is out of date.
    set_property(CACHE ${variable} PROPERTY VALUE "")
endfunction()

krait_find_lib(PYTHON_LIB 3.13)
if(KRAIT_PYTHON2)
    krait_find_lib(PYTHON2_LIB 2.7)
else()
    set(PYTHON2_LIB "")
endif()

execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/check_python_lib.sh ${PYTHON_LIB} 3.13
    OUTPUT_VARIABLE PYTHON_RELEASE OUTPUT_STRIP_TRAILING_WHITESPACE)

# Krait reports the Lib's release as its version of Python.
string(REPLACE "3.13." "" micro ${PYTHON_RELEASE})
set_source_files_properties(src/cli/options.c src/modules/sys/facts.c PROPERTIES
    COMPILE_DEFINITIONS "PYTHON_RELEASE=\"${PYTHON_RELEASE}\";PYTHON_MICRO=${micro}")

# A newer Lib in the same folder may have older time stamps, so packing depends on this file too.
file(CONFIGURE OUTPUT python_release.txt CONTENT "${PYTHON_RELEASE}\n")
