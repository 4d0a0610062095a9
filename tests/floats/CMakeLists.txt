add_executable(floats main.c)
target_link_libraries(floats PRIVATE treering)
treering_warn(floats)
add_test(NAME floats COMMAND floats)
