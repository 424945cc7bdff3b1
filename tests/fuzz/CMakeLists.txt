add_executable(fuzz_input input.c seeded.c)
target_include_directories(fuzz_input PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_input PRIVATE cli_input)
add_test(NAME fuzz_input COMMAND fuzz_input)

add_executable(fuzz_profile profile.c profile_seeded.c)
target_include_directories(fuzz_profile PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_profile PRIVATE fdiv_static)
add_test(NAME fuzz_profile COMMAND fuzz_profile ${PROJECT_SOURCE_DIR}/tests/data/version-1.fdiv)
add_test(NAME fuzz_profile_2 COMMAND fuzz_profile ${PROJECT_SOURCE_DIR}/tests/data/version-2.fdiv)

set_tests_properties(fuzz_input fuzz_profile fuzz_profile_2 PROPERTIES TIMEOUT 1200)
