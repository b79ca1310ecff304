# libkrait, shared (krait::krait) and static (krait::static).
#
# Both are made from one object file: the whole VM, linked once, in which only the names of krait.h are global. So the
# static library can't clash with a host's own names, and asks nothing of the host's compiler.

include(GNUInstallDirs)

add_executable(krait_whole EXCLUDE_FROM_ALL $<TARGET_OBJECTS:krait_core>)
target_link_libraries(krait_whole ${packed_lib} $<TARGET_FILE:krait_base>)
add_dependencies(krait_whole krait_base)
target_link_options(krait_whole PRIVATE -r -nostdlib
    $<$<AND:$<C_COMPILER_ID:GNU>,$<BOOL:${CMAKE_INTERPROCEDURAL_OPTIMIZATION}>>:-flinker-output=nolto-rel>
    $<$<C_COMPILER_ID:Clang>:-fno-sanitize-link-runtime>)
set_target_properties(krait_whole PROPERTIES LINKER_LANGUAGE C SUFFIX .o)

add_custom_command(OUTPUT libkrait.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden $<TARGET_FILE:krait_whole> libkrait.o
    DEPENDS krait_whole VERBATIM)
add_custom_target(krait_object DEPENDS libkrait.o)

set(found_libraries ${GMP_LIBRARY} ZLIB::ZLIB m Threads::Threads ${CMAKE_DL_LIBS})
set(installed_libraries gmp z m pthread ${CMAKE_DL_LIBS})

function(krait_library target type name)
    add_library(${target} ${type} ${PROJECT_BINARY_DIR}/libkrait.o)
    add_library(krait::${name} ALIAS ${target})
    add_dependencies(${target} krait_object)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME krait EXPORT_NAME ${name} LINKER_LANGUAGE C
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INTERPROCEDURAL_OPTIMIZATION OFF)
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE
        "$<BUILD_INTERFACE:${found_libraries}>" "$<INSTALL_INTERFACE:${installed_libraries}>")
endfunction()

krait_library(krait_shared SHARED krait)
krait_library(krait_static STATIC static)
