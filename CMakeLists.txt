# The Makefile drives this file; docs/building.md describes its options.
cmake_minimum_required(VERSION 3.18)
project(krait VERSION 0.1.0 DESCRIPTION "A Python virtual machine to run and to embed" LANGUAGES C ASM)

option(KRAIT_PYTHON2 "Run Python 2.7 too" ON)
option(KRAIT_PRECOMPILE "Pack the Lib's bytecode beside its source" ON)
option(KRAIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KRAIT_FUZZ "Add the libFuzzer targets; needs clang" OFF)
option(KRAIT_PROFILE_GUIDED "Optimise a release build by a profile of bench/programs; needs gcc" OFF)
option(KRAIT_WERROR "Treat warnings as errors" OFF)

include(cmake/python_lib.cmake)

# Compiler and linker settings

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_FLAGS_DEBUG "-O1 -g -fno-omit-frame-pointer")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(src include)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fno-strict-aliasing -fwrapv -fno-math-errno -ffp-contract=off
    -Wall -Wextra -Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers)
if(KRAIT_WERROR)
    add_compile_options(-Werror)
endif()
if(KRAIT_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()
if(CMAKE_BUILD_TYPE STREQUAL "Release")
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # These passes would merge the handlers' separate dispatch jumps, which the branch predictor needs apart.
    set_source_files_properties(src/interp/interpreter.c PROPERTIES COMPILE_OPTIONS "-fno-gcse;-fno-crossjumping;-fno-tree-vectorize")
endif()
include(cmake/profile.cmake)

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdio.h KRAIT_HAS_GLIBC)
if(NOT KRAIT_HAS_GLIBC)
    message(FATAL_ERROR "Krait needs the GNU C library, glibc.")
endif()
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

# The VM. Every target's name starts with krait, as this project may be part of another.

file(GLOB_RECURSE base_sources CONFIGURE_DEPENDS src/base/*.c src/os/*.c)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c src/watch/*.c)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM core_sources ${base_sources} ${command_sources})
if(NOT KRAIT_PYTHON2)
    list(FILTER core_sources EXCLUDE REGEX /src/py2/)
endif()

add_library(krait_base STATIC ${base_sources})
target_link_libraries(krait_base PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

add_library(krait_core OBJECT ${core_sources})
target_link_libraries(krait_core PUBLIC krait_base ZLIB::ZLIB ${GMP_LIBRARY})

# The packed Lib: first its sources, then the bytecode that a VM with only those sources compiles from them

# Makes an object library `target` that defines `symbol` as the contents of `file`.
function(embed target symbol file)
    configure_file(tools/embed.S.in ${target}.S @ONLY)
    set_source_files_properties(${PROJECT_BINARY_DIR}/${target}.S PROPERTIES OBJECT_DEPENDS ${file})
    add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/${target}.S)
endfunction()

file(GLOB_RECURSE overlay_files CONFIGURE_DEPENDS lib/*.py)
add_executable(krait_pack_sources tools/pack_sources.c)
target_link_libraries(krait_pack_sources ZLIB::ZLIB)
add_custom_command(OUTPUT sources.pack
    COMMAND krait_pack_sources sources.pack ${PYTHON_LIB} ${PROJECT_SOURCE_DIR}/lib ${PYTHON2_LIB}
    DEPENDS krait_pack_sources ${PYTHON_LIB}/os.py ${PROJECT_BINARY_DIR}/python_release.txt ${overlay_files}
    COMMENT "Packing the Lib" VERBATIM)
embed(krait_lib_sources library_sources ${PROJECT_BINARY_DIR}/sources.pack)
add_library(krait_no_lib_bytecode OBJECT tools/no_bytecode.c)

if(TARGET krait_training) # That build has compiled the Lib already.
    embed(krait_lib_bytecode library_bytecode ${training_folder}/bytecode.pack)
    krait_use_profile(krait_lib_bytecode)
    set(packed_lib krait_lib_sources krait_lib_bytecode)
elseif(KRAIT_PRECOMPILE)
    add_executable(krait_pack_bytecode tools/pack_bytecode.c)
    target_link_libraries(krait_pack_bytecode krait_core krait_lib_sources krait_no_lib_bytecode)
    add_custom_command(OUTPUT bytecode.pack
        COMMAND krait_pack_bytecode bytecode.pack
        DEPENDS krait_pack_bytecode
        COMMENT "Compiling the Lib" VERBATIM)
    embed(krait_lib_bytecode library_bytecode ${PROJECT_BINARY_DIR}/bytecode.pack)
    set(packed_lib krait_lib_sources krait_lib_bytecode)
else()
    set(packed_lib krait_lib_sources krait_no_lib_bytecode)
endif()

# The command and the libraries

add_executable(krait ${command_sources})
target_link_libraries(krait krait_core ${packed_lib})
if(KRAIT_PYTHON2) # Under this name the command runs Python 2.7.
    file(CREATE_LINK krait ${PROJECT_BINARY_DIR}/krait2 SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/krait2 TYPE BIN)
endif()
foreach(part markup.html style.css source.js timeline.js wording.js view.js) # of the page that --explore writes
    get_filename_component(name ${part} NAME_WE)
    embed(krait_page_${name} page_${name} ${PROJECT_SOURCE_DIR}/src/watch/page/${part})
    target_link_libraries(krait krait_page_${name})
endforeach()
if(CMAKE_BUILD_TYPE STREQUAL "Release")
    # Relocating the tables of methods would cost every start a tenth of its time and of its memory.
    set_target_properties(krait PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_link_options(krait PRIVATE -no-pie)
endif()
krait_use_profile(krait_base krait_core krait)
include(cmake/libraries.cmake)
include(cmake/install.cmake)

if(KRAIT_FUZZ)
    # Only these layers report coverage, so the fuzzers are not drawn to the collector or the codecs.
    file(GLOB_RECURSE fuzzed_sources src/bytecode/*.c src/compiler/*.c src/lower/*.c)
    set_source_files_properties(${fuzzed_sources} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
    target_link_options(krait_core INTERFACE -fsanitize=fuzzer-no-link)
    foreach(fuzzer fuzz_compiler fuzz_lowering fuzz_marshal)
        add_executable(${fuzzer} tools/${fuzzer}.c)
        target_link_libraries(${fuzzer} krait_core krait_lib_sources krait_no_lib_bytecode -fsanitize=fuzzer)
    endforeach()
    add_custom_target(krait_fuzzers DEPENDS fuzz_compiler fuzz_lowering fuzz_marshal)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
endif()
