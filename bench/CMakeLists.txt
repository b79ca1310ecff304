file(CONFIGURE OUTPUT empty.c CONTENT "int main(void) { return 0; }\n")
add_executable(empty_program EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.c)

add_executable(embedding EXCLUDE_FROM_ALL embedding.c)
target_link_libraries(embedding krait::krait)
add_custom_target(bench_embedding COMMAND embedding $<TARGET_FILE:empty_program> USES_TERMINAL)
add_dependencies(bench_embedding empty_program)
