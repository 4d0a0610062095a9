# docs/fuzzing.md describes these. They need neither Criterion nor the tools.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "_main.c$")
add_library(fuzz_targets STATIC ${sources} ../support/expect.c ../support/chunk_editor.c ../support/heap.c
                                ../support/memfile.c ../../tools/cli/meet/rendezvous.c)
target_include_directories(fuzz_targets PUBLIC .. ${PROJECT_SOURCE_DIR})
target_include_directories(fuzz_targets SYSTEM PRIVATE ${TREERING_XXHASH_DIR})
target_compile_definitions(fuzz_targets PUBLIC _POSIX_C_SOURCE=200809L TEST_WITHOUT_CRITERION)
target_compile_options(fuzz_targets PUBLIC -Wall)
target_link_libraries(fuzz_targets PUBLIC treering)

add_executable(fuzz_corpus corpus_main.c)
target_link_libraries(fuzz_corpus PRIVATE fuzz_targets)

# Other builds only compile the fuzzer's entry points.
add_library(fuzz_entry OBJECT fuzzer_main.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(TREERING_FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry -fsanitize=fuzzer)
  # Only the library's coverage steers the search. Tracing comparisons takes a third of the time, and the seeds already
  # hold the magic numbers that it would find.
  target_compile_options(treering_objects PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  set_source_files_properties(../../tools/cli/meet/rendezvous.c PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_corpus PRIVATE -fsanitize=fuzzer-no-link)
endif()

set(targets meet snapshot replay member guest client server follower relay connection)
if(TREERING_SODIUM)
  list(APPEND targets secure)
endif()
foreach(target ${targets})
  add_test(NAME fuzz/${target} COMMAND fuzz_corpus run ${target} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${target})
  set_tests_properties(fuzz/${target} PROPERTIES TIMEOUT 600)
endforeach()
