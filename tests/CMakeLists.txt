pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB sources CONFIGURE_DEPENDS support/*.c model/*.c)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC _POSIX_C_SOURCE=200809L
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PUBLIC -Wall)
target_link_libraries(test_support PUBLIC arena treering PkgConfig::CRITERION PkgConfig::JANSSON m)

# Criterion exits 0 after a leak unless the sanitizer aborts, and after running nothing. Its own timeouts get lost,
# so ctest keeps the time.
function(treering_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 ENVIRONMENT ASAN_OPTIONS=abort_on_error=1 FAIL_REGULAR_EXPRESSION "Tested: 0;Sanitizer")
endfunction()

# tests/sim/tree_test.c becomes the program sim_tree_test and the test sim/tree.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
if(NOT TREERING_SODIUM)
  list(REMOVE_ITEM suites net/connection_test.c net/connection_wire_test.c)
  list(REMOVE_ITEM suites net/secure_test.c net/server_key_test.c net/no_memory_test.c net/endurance_test.c)
endif()
find_package(box2d 2.4 CONFIG QUIET)
if(NOT box2d_FOUND)
  list(REMOVE_ITEM suites sim/collision_box2d_test.c)
endif()
if(NOT TREERING_ZSTD)
  list(REMOVE_ITEM suites snapshot/zstd_version_test.c)
endif()
if(NOT TREERING_SODIUM OR NOT TREERING_UDP)
  list(REMOVE_ITEM suites net/udp_test.c tools/host_test.c tools/result_test.c tools/serve_test.c play/online_test.c
    tools/live_outputs_test.c tools/resume_test.c tools/relay_test.c)
endif()
if(TARGET play)
  add_library(play_test_window STATIC play/test_window.c)
  target_link_libraries(play_test_window PUBLIC play test_support)
  add_dependencies(play_test_window treering_play)
else()
  list(FILTER suites EXCLUDE REGEX ^play/)
endif()
foreach(suite ${suites})
  string(REGEX REPLACE "_test.c$" "" name ${suite})
  string(REPLACE / _ program ${name}_test)
  add_executable(${program} ${suite})
  if(name MATCHES ^play/)
    # In full, since nothing else tells CMake that treering must follow tools_common and arena.
    target_link_libraries(${program} PRIVATE play_test_window play window tools_common test_support arena treering)
  else()
    target_link_libraries(${program} PRIVATE test_support)
  endif()
  treering_test(${name} ${program})
endforeach()
if(TARGET play)
  target_link_libraries(play_frontend_test PRIVATE fighter_rules)
  target_link_libraries(play_crowd_test PRIVATE play_crowd crowd_rules treering)
  target_link_libraries(play_platformer_test PRIVATE play_platformer platformer_rules treering)
endif()
# The same tests, on the forms that a target without __int128 or SSE2 gets.
file(GLOB math_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sim/src/math/*.c)
add_executable(sim_math_portable_test sim/math_test.c ${math_sources})
target_compile_options(sim_math_portable_test PRIVATE -U__SIZEOF_INT128__ -U__SSE2__ -U__ARM_NEON)
target_link_libraries(sim_math_portable_test PRIVATE test_support)
treering_test(sim/math_portable sim_math_portable_test)
add_dependencies(tools_demo_test treering_cli)
target_link_libraries(examples_fighter_test PRIVATE fighter_duel)
add_dependencies(examples_fighter_test fighter fighter_library)
target_link_libraries(examples_platformer_test PRIVATE platformer_rules treering)
add_dependencies(examples_platformer_test platformer_library treering_cli)
target_link_libraries(examples_crowd_test PRIVATE bench_crowd crowd_rules treering)
add_dependencies(examples_crowd_test crowd_library crowd_walls_library treering_cli)
if(TREERING_SODIUM AND TREERING_UDP)
  target_compile_definitions(examples_crowd_test PRIVATE WITH_UDP)
  target_compile_definitions(examples_platformer_test PRIVATE WITH_UDP)
endif()
if(TREERING_SODIUM)
  target_link_libraries(net_connection_test PRIVATE bench_crowd)
  target_link_libraries(net_connection_wire_test PRIVATE bench_crowd)
endif()
target_link_libraries(net_match_address_test PRIVATE bench_crowd)
add_dependencies(net_peer_desync_test treering_cli)
target_sources(snapshot_collision_rollback_test PRIVATE frozen/quarry.c)
target_sources(net_collision_match_test PRIVATE frozen/quarry.c)
add_subdirectory(planted)
add_subdirectory(soak)
add_subdirectory(tools)
if(TREERING_SODIUM AND TREERING_UDP)
  add_subdirectory(threads)
  target_link_options(net_udp_test PRIVATE LINKER:--wrap=getaddrinfo)
endif()
set_property(TEST net/heavy_limits APPEND PROPERTY ENVIRONMENT CRITERION_JOBS=1)
set_tests_properties(net/heavy_limits PROPERTIES SKIP_REGULAR_EXPRESSION "Tested: 0")
# These spend their time waiting for the next second.
set_property(TEST tools/check APPEND PROPERTY ENVIRONMENT CRITERION_JOBS=24)
if(TEST tools/host)
  set_property(TEST tools/host tools/serve tools/relay tools/result tools/live_outputs tools/resume APPEND PROPERTY ENVIRONMENT CRITERION_JOBS=4)
endif()

# Every public header must compile with nothing before it, in both languages. The typedef keeps a unit from being empty.
enable_language(CXX)
add_executable(sim_cplusplus sim/cplusplus.cpp)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*/include/treering/*.h)
foreach(header ${headers})
  get_filename_component(name ${header} NAME_WE)
  foreach(extension c cpp)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/alone/${name}.${extension})
    file(CONFIGURE OUTPUT ${unit} CONTENT "#include <treering/${name}.h>\ntypedef int not_empty;\n")
    target_sources(sim_cplusplus PRIVATE ${unit})
  endforeach()
endforeach()
set_target_properties(sim_cplusplus PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
target_compile_options(sim_cplusplus PRIVATE -Wall -pedantic-errors)
target_link_libraries(sim_cplusplus PRIVATE treering)
treering_test(sim/cplusplus sim_cplusplus)
if(box2d_FOUND)
  target_sources(sim_collision_box2d_test PRIVATE sim/box2d_oracle.cpp)
  target_link_libraries(sim_collision_box2d_test PRIVATE box2d::box2d)
endif()

# With both compilers, since they differ in what they only warn of. A plain program cannot use an instrumented library.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(TREERING_CLANG clang)
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize|--coverage")
  treering_test(sim/typed ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/sim/typed_test.py
    $<TARGET_FILE:treering_shared> ${CMAKE_C_COMPILER} $<$<BOOL:${TREERING_CLANG}>:${TREERING_CLANG}>)
endif()
# An instrumented library has variables of its own.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize|--coverage")
  treering_test(net/no_clock_or_globals ${CMAKE_CURRENT_SOURCE_DIR}/net/no_clock_or_globals
    "$<FILTER:$<TARGET_OBJECTS:treering_objects>,INCLUDE,/net/src/>")
endif()
add_library(sim_typed_uses OBJECT sim/typed_uses.c)
target_link_libraries(sim_typed_uses PRIVATE treering_interface)

# Nehalem has no AVX2, so it takes the other path through the hash. The sanitizers do not run under qemu.
find_program(TREERING_QEMU qemu-x86_64)
if(TREERING_QEMU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  treering_test(tools/old_processor sh -c
    [[qemu=$1 && shift && native=$("$@") && old=$("$qemu" -cpu Nehalem "$@") && echo "$native" "$old" &&
      test -n "$native" && test "$native" = "$old"]]
    sh ${TREERING_QEMU} $<TARGET_FILE:treering_cli> demo --json --peers 2 --ticks 120)
endif()

# examples/tree.c must succeed, and print exactly examples/tree.txt.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
foreach(example ${examples})
  get_filename_component(name ${example} NAME_WE)
  treering_test(examples/${name} sh -c [["$1" > "$3" && diff -u "$2" "$3"]]
    sh $<TARGET_FILE:example_${name}> ${PROJECT_SOURCE_DIR}/examples/${name}.txt example_${name}.out)
endforeach()

add_subdirectory(view)

include(docs/programs.cmake)
treering_test(docs/links ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/docs/links.py ${PROJECT_SOURCE_DIR})

# An instrumented library cannot be used by programs that were built without the same flags.
if(TREERING_INSTALL AND PROJECT_IS_TOP_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL "Linux"
    AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize|--coverage")
  add_subdirectory(install)
endif()
