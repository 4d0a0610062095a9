# A plain program, so that it runs on every target and under ThreadSanitizer.
add_executable(thread_pool main.c ../support/heap.c)
target_include_directories(thread_pool PRIVATE ..)
target_compile_definitions(thread_pool PRIVATE
  _POSIX_C_SOURCE=200809L TEST_WITHOUT_CRITERION HAS_THREADS=$<BOOL:${TREERING_THREADS}>)
target_compile_options(thread_pool PRIVATE -Wall)
target_link_libraries(thread_pool PRIVATE treering)
add_test(NAME thread_pool COMMAND thread_pool)
set_tests_properties(thread_pool PROPERTIES TIMEOUT 300)
