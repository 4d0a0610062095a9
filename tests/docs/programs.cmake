# Builds and runs every complete program in the manual: each ```c block that contains `int main`. The first one in
# docs/model.md becomes the test docs/model_1. If a console block follows and ends by running `./NAME`, the program
# must print what is quoted there.
#
# A page can also grow a game, in blocks that open with `/* NAME.c */` or `/* NAME.c, continued */`. Its programs can
# include that file, and the command checks and plays it as a library. Such a page may show no other fragments.
# A block that opens with `/* NAME.h */` is a header that its programs share.
#
# Any other block that defines `tr_game_entry` is a game with a bug, whose check must fail as the page quotes. What is
# left is a fragment, and is compiled as the body of a function, among the names in fragment.h.

# `text` starts at the end of a block. If the next is a console's, gives its last command and what that prints.
function(treering_quoted_run text command_variable output_variable)
  set(${command_variable} "" PARENT_SCOPE)
  if(text MATCHES "^\n```\n([^`]|`[^`])*```console(\n[^`]*)```")
    set(console "${CMAKE_MATCH_2}")
    if(console MATCHES "^.*\n\\$ ([^\n]*)\n(.*)$")
      set(${command_variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
      set(${output_variable} "${CMAKE_MATCH_2}" PARENT_SCOPE)
    endif()
  endif()
endfunction()

# The command after `output` runs in docs/NAME/, with `treering` on its path. It must exit and print as given.
function(treering_test_output name status output)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/docs/${name})
  file(CONFIGURE OUTPUT ${folder}/quoted.txt CONTENT "@output@" @ONLY)
  treering_test(docs/${name} sh ${PROJECT_SOURCE_DIR}/tests/docs/compare.sh $<TARGET_FILE_DIR:treering_cli> ${status}
    ${ARGN})
  set_tests_properties(docs/${name} PROPERTIES WORKING_DIRECTORY ${folder})
endfunction()

# Builds a game with a bug, and requires the failed check that the page quotes.
function(treering_test_faulty_game name source command output)
  if(NOT command MATCHES "^tools/run check --game ([a-z]+)\\.so$")
    message(FATAL_ERROR "${source}: the page does not go on to quote a check of this game")
  endif()
  set(library ${CMAKE_MATCH_1})
  add_library(docs_${name} MODULE ${source})
  set_target_properties(docs_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${library} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/docs/${name})
  target_link_libraries(docs_${name} PRIVATE treering::shared)
  treering_warn(docs_${name})
  treering_test_output(${name} 1 "${output}" treering check --game ${library}.so)
endfunction()

# Compiles a fragment, which is never run.
function(treering_compile_fragment name source)
  add_library(docs_${name} OBJECT ${source})
  target_include_directories(docs_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/docs)
  target_link_libraries(docs_${name} PRIVATE treering)
  target_compile_options(docs_${name} PRIVATE
    -Werror=implicit-function-declaration -Werror=incompatible-pointer-types -Werror=int-conversion)
endfunction()

# Builds a game that a page has grown, and has the command check and play it.
function(treering_test_game name source)
  add_library(docs_${name} MODULE ${source})
  target_link_libraries(docs_${name} PRIVATE treering::shared)
  treering_warn(docs_${name})
  treering_test(docs/${name}_check treering_cli check --game $<TARGET_FILE:docs_${name}> --seeds 10 --junit ${name}.xml)
  treering_test(docs/${name}_demo treering_cli demo --game $<TARGET_FILE:docs_${name}> --peers 2)
endfunction()

# Builds and runs a complete program. If the page quotes its output, it must print that.
function(treering_test_program name source command output)
  add_executable(docs_${name} ${source})
  target_link_libraries(docs_${name} PRIVATE treering)
  treering_warn(docs_${name})
  if(command MATCHES "^\\./[a-z]+$")
    treering_test_output(${name} 0 "${output}" $<TARGET_FILE:docs_${name}>)
  elseif(name MATCHES "^readme_")
    message(FATAL_ERROR "${source}: README.md quotes no output of this program")
  else()
    treering_test(docs/${name} docs_${name})
  endif()
endfunction()

# The text is only ever searched and cut, because a CMake list would split it at each semicolon.
function(treering_test_programs_in page)
  get_filename_component(stem ${page} NAME_WE)
  string(TOLOWER ${stem} stem)
  file(READ ${page} text)
  set(count 0)
  set(others 0)
  set(opening "\n```c\n")
  string(LENGTH "${opening}" opening_length)
  set(start 0)
  set(game "")
  set(game_code "")
  set(fragment_line 0)
  while(TRUE)
    string(SUBSTRING "${text}" ${start} -1 rest)
    string(FIND "${rest}" "${opening}" offset)
    if(offset EQUAL -1)
      break()
    endif()
    math(EXPR start "${start} + ${offset} + ${opening_length}")
    string(SUBSTRING "${text}" ${start} -1 rest)
    string(FIND "${rest}" "\n```" length)
    if(length EQUAL -1)
      message(FATAL_ERROR "${page} has a C block that is never closed")
    endif()
    string(SUBSTRING "${rest}" 0 ${length} code)
    string(SUBSTRING "${rest}" ${length} -1 after)
    treering_quoted_run("${after}" command output)

    # The #line makes the compiler's messages point into the page.
    string(SUBSTRING "${text}" 0 ${start} before)
    string(REGEX REPLACE "[^\n]+" "" newlines "${before}")
    string(LENGTH "${newlines}" line)
    math(EXPR line "${line} + 1")

    if(code MATCHES "^/\\* ([a-z]+\\.h) \\*/")
      file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/docs/${CMAKE_MATCH_1} @ONLY
        CONTENT "#line @line@ \"@page@\"\n@code@\n")
      continue()
    elseif(NOT code MATCHES "int main")
      string(REGEX MATCH "^/\\* ([a-z]+)\\.c(, continued)? \\*/" heading "${code}")
      if(heading AND (NOT game OR game STREQUAL CMAKE_MATCH_1))
        set(game ${CMAKE_MATCH_1})
        string(APPEND game_code "#line ${line} \"${page}\"\n${code}\n")
      else()
        set(fragment_line ${line})
        math(EXPR others "${others} + 1")
        set(source ${CMAKE_CURRENT_BINARY_DIR}/docs/${stem}_block_${others}.c)
        if(code MATCHES "tr_game_entry")
          file(CONFIGURE OUTPUT ${source} CONTENT "#line @line@ \"@page@\"\n@code@\n" @ONLY)
          treering_test_faulty_game(${stem}_block_${others} ${source} "${command}" "${output}")
        else()
          file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
            "#include \"fragment.h\"\nvoid fragment(void) {\n#line @line@ \"@page@\"\n@code@\n}\n")
          treering_compile_fragment(${stem}_block_${others} ${source})
        endif()
      endif()
      continue()
    endif()
    math(EXPR count "${count} + 1")
    set(name ${stem}_${count})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/docs/${name}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "#line @line@ \"@page@\"\n@code@\n" @ONLY)
    treering_test_program(${name} ${source} "${command}" "${output}")
  endwhile()

  if(game AND fragment_line)
    message(FATAL_ERROR "${page}:${fragment_line}: this block is neither a program nor a part of ${game}.c")
  elseif(game)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/docs/${game}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "@game_code@" @ONLY)
    treering_test_game(${stem}_${game} ${source})
  endif()
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page ${pages})
  treering_test_programs_in(${page})
endforeach()
# Otherwise a change in how blocks are fenced would turn this check off unnoticed.
if(NOT TARGET docs_readme_1)
  message(FATAL_ERROR "found no program in README.md")
endif()
