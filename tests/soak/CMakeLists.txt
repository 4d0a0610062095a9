# A plain program, since it takes arguments and its long form runs in shards.
add_executable(soak main.c actions.c flood.c game.c judge.c machines.c)
target_include_directories(soak PRIVATE ..)
target_compile_definitions(soak PRIVATE _POSIX_C_SOURCE=200809L TEST_WITHOUT_CRITERION)
target_compile_options(soak PRIVATE -Wall)
target_link_libraries(soak PRIVATE treering)
treering_test(soak soak)
