include(CheckLanguage)
check_language(CXX)
find_package(LibArchive QUIET)
find_package(ZLIB QUIET)
find_package(Iconv QUIET)
find_library(CSV_LIBRARY csv)
find_path(CSV_INCLUDE csv.h)
find_library(UTF8PROC_LIBRARY utf8proc)
find_path(UTF8PROC_INCLUDE utf8proc.h)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h)
set(packages "libcsv-dev libarchive-dev zlib1g-dev libutf8proc-dev libfast-float-dev g++")

# The readers stand apart, so that the fuzzer can link them.
if(CMAKE_CXX_COMPILER AND LibArchive_FOUND AND Iconv_FOUND AND CSV_LIBRARY AND CSV_INCLUDE
   AND ZLIB_FOUND AND UTF8PROC_LIBRARY AND UTF8PROC_INCLUDE AND FAST_FLOAT_INCLUDE)
  enable_language(CXX)
  file(GLOB input_sources CONFIGURE_DEPENDS input/*.c input/*.cc)
  add_library(cli_input STATIC ${input_sources})
  target_include_directories(cli_input SYSTEM PUBLIC
    ${CSV_INCLUDE} ${UTF8PROC_INCLUDE} ${FAST_FLOAT_INCLUDE})
  target_link_libraries(cli_input PUBLIC
    LibArchive::LibArchive ZLIB::ZLIB Iconv::Iconv ${CSV_LIBRARY} ${UTF8PROC_LIBRARY})
  target_compile_options(cli_input PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -fno-exceptions>)
else()
  unset(CMAKE_CXX_COMPILER CACHE)
  set(severity FATAL_ERROR)
  if(FDIV_CLI STREQUAL "AUTO")
    set(severity WARNING)
  endif()
  message(${severity}
    " To read text and NumPy files, the command needs libcsv, libarchive, zlib, iconv, utf8proc,\n"
    " fast_float and a C++ compiler. Run `make setup`, or install them yourself; on Debian:\n"
    "   apt install ${packages}\n"
    " Without them, -DFDIV_CLI=AUTO builds a command that reads only Parquet, Arrow and profiles,\n"
    " and -DFDIV_CLI=OFF the library alone.")
  add_library(cli_input STATIC without_text/input.c)
endif()
target_include_directories(cli_input PUBLIC .)
target_link_libraries(cli_input PUBLIC fdiv_static)

# Every build compiles the stand-in, so that it cannot fall behind.
add_library(cli_without_text OBJECT without_text/input.c)
target_include_directories(cli_without_text PRIVATE . ${PROJECT_SOURCE_DIR}/include)
set_source_files_properties(without_text/input.c PROPERTIES
  COMPILE_DEFINITIONS "CLI_PACKAGES=\"${packages}\"")

# The command is also a shared library, for Parquet and Arrow files: see arrow/files.h.
file(GLOB sources CONFIGURE_DEPENDS *.c arrow/*.c commands/*.c)
add_library(cli OBJECT ${sources})
target_link_libraries(cli PUBLIC cli_input)
add_executable(fdiv)
add_library(fdiv_command MODULE)
foreach(target fdiv fdiv_command)
  target_link_libraries(${target} PRIVATE cli)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_link_options(fdiv_command PRIVATE # only loader.py calls these
  LINKER:--undefined=fdiv_pass_choose,--undefined=fdiv_pass_expect,--undefined=fdiv_pass_add_arrow)
add_dependencies(fdiv fdiv_command)

file(READ arrow/loader.py loader HEX)
string(REGEX REPLACE ".." "0x\\0," loader ${loader})
file(CONFIGURE OUTPUT loader.inc CONTENT "${loader}0\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS arrow/loader.py)
target_include_directories(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Both lead from the command's folder, so an installed command never runs the checkout's Python.
file(RELATIVE_PATH setup_python ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/.venv/bin/python)
file(RELATIVE_PATH module_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/fdiv)
set_source_files_properties(arrow/files.c PROPERTIES COMPILE_DEFINITIONS
  "CLI_SETUP_PYTHON=\"$<IF:$<BOOL:${SKBUILD}>,python3,${setup_python}>\";CLI_MODULE_FOLDER=\"${module_folder}\"")

if(SKBUILD)
  install(TARGETS fdiv RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS fdiv_command LIBRARY DESTINATION fdiv)
else()
  install(TARGETS fdiv)
  install(TARGETS fdiv_command LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/fdiv)
endif()
if(NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET fdiv POST_BUILD
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/write-man-page $<TARGET_FILE:fdiv> > ${PROJECT_BINARY_DIR}/fdiv.1)
  install(FILES ${PROJECT_BINARY_DIR}/fdiv.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(FDIV_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/fuzz ${PROJECT_BINARY_DIR}/tests/fuzz)
endif()
