# Builds the examples against an installed Krait:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#
# or, with -DKRAIT_REPOSITORY=URL, against one that it fetches and builds.
cmake_minimum_required(VERSION 3.18)
project(krait_examples LANGUAGES C)

if(KRAIT_REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(krait GIT_REPOSITORY ${KRAIT_REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(krait)
else()
    find_package(krait 0.1 REQUIRED)
endif()

add_executable(hello hello.c)
target_link_libraries(hello krait::static)

foreach(example scheduler tool_calls)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} krait::krait)
endforeach()
