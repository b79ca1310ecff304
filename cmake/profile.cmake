# The profile-guided build. A second, instrumented build of the same sources in training/ compiles the Lib and runs
# bench/programs, and the compiler then optimises this build for what it counted. Only gcc's way is known here.

if(KRAIT_COUNTS_INTO) # this is the instrumented build
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
    add_compile_options(-fprofile-generate=${KRAIT_COUNTS_INTO} -fprofile-prefix-path=${PROJECT_BINARY_DIR})
    add_link_options(-fprofile-generate)

    file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/programs/*.py)
    add_custom_command(OUTPUT trained
        COMMAND ${CMAKE_COMMAND} -E rm -rf ${KRAIT_COUNTS_INTO} profile
        COMMAND ${PROJECT_SOURCE_DIR}/tools/train.sh $<TARGET_FILE:krait> ${programs}
        COMMAND ${CMAKE_COMMAND} -E rename ${KRAIT_COUNTS_INTO} profile
        COMMAND ${CMAKE_COMMAND} -E touch trained
        DEPENDS krait ${programs}
        COMMENT "Training on bench/programs" VERBATIM)
    add_custom_target(krait_train DEPENDS trained)
elseif(KRAIT_PROFILE_GUIDED AND CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_C_COMPILER_ID STREQUAL "GNU"
       AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
    include(ExternalProject)
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    set(training_folder ${PROJECT_BINARY_DIR}/training)
    ExternalProject_Add(krait_training
        SOURCE_DIR ${PROJECT_SOURCE_DIR}
        BINARY_DIR ${training_folder}
        CMAKE_ARGS --log-level=WARNING --no-warn-unused-cli -DKRAIT_COUNTS_INTO=${training_folder}/counts
            -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
            -DCMAKE_C_FLAGS=${CMAKE_C_FLAGS} -DPYTHON_LIB=${PYTHON_LIB} -DPYTHON2_LIB=${PYTHON2_LIB}
            -DKRAIT_PYTHON2=${KRAIT_PYTHON2}
        BUILD_COMMAND ${CMAKE_COMMAND} -E env MAKEFLAGS=--no-print-directory
            ${CMAKE_COMMAND} --build . --parallel ${cores} --target krait_train
        BUILD_ALWAYS ON
        BUILD_BYPRODUCTS ${training_folder}/bytecode.pack
        INSTALL_COMMAND "")

    # What the training never ran is optimised as if there were no profile, rather than for size.
    set(profile_options -fprofile-use=${training_folder}/profile -fprofile-prefix-path=${PROJECT_BINARY_DIR}
        -fprofile-partial-training -fprofile-correction -Wno-missing-profile)
    add_compile_options(${profile_options})
    add_link_options(${profile_options})
endif()

# Makes a target whose sources are optimised by the profile wait for it.
function(krait_use_profile)
    if(TARGET krait_training)
        foreach(target IN LISTS ARGN)
            add_dependencies(${target} krait_training)
        endforeach()
    endif()
endfunction()
