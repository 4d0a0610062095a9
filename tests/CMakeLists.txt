pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB sources CONFIGURE_DEPENDS support/*.c model/*.c)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC _POSIX_C_SOURCE=200809L
  TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PUBLIC -Wall)
target_link_libraries(test_support PUBLIC treering arena PkgConfig::CRITERION PkgConfig::JANSSON m)

# Criterion exits 0 after a leak unless the sanitizer aborts, and after running nothing. Its own timeouts get lost,
# so ctest keeps the time.
function(treering_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 ENVIRONMENT ASAN_OPTIONS=abort_on_error=1 FAIL_REGULAR_EXPRESSION "Tested: 0;Sanitizer")
endfunction()

# tests/sim/tree_test.c becomes the program sim_tree_test and the test sim/tree.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(suite ${suites})
  string(REGEX REPLACE "_test.c$" "" name ${suite})
  string(REPLACE / _ program ${name}_test)
  add_executable(${program} ${suite})
  target_link_libraries(${program} PRIVATE test_support)
  treering_test(${name} ${program})
endforeach()
