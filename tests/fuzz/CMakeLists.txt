add_executable(fuzz_input input.c seeded.c)
target_include_directories(fuzz_input PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_input PRIVATE cli_input)
add_test(NAME fuzz_input COMMAND fuzz_input)
