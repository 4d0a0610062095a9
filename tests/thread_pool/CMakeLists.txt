# A plain program, so that it runs under ThreadSanitizer, and on every target but MSVC, which lacks POSIX threads.
if(MSVC)
  return()
endif()
add_executable(thread_pool main.c ../support/heap.c)
target_include_directories(thread_pool PRIVATE ..)
target_compile_definitions(thread_pool PRIVATE
  _POSIX_C_SOURCE=200809L TEST_WITHOUT_CRITERION HAS_THREADS=$<BOOL:${TREERING_THREADS}>)
target_compile_options(thread_pool PRIVATE -Wall)
target_link_libraries(thread_pool PRIVATE treering $<$<BOOL:${TREERING_THREADS}>:-pthread> $<$<BOOL:${MINGW}>:-static>)
add_test(NAME thread_pool COMMAND thread_pool)
set_tests_properties(thread_pool PROPERTIES TIMEOUT 300)
