# All but main.c is a library, which the tests drive.
file(GLOB sources CONFIGURE_DEPENDS arena/*.c)
add_library(play STATIC ${sources})
target_link_libraries(play PUBLIC arena window)
treering_warn(play)

add_executable(treering_play main.c)
set_target_properties(treering_play PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(treering_play PRIVATE play)
treering_warn(treering_play)

file(GLOB sources CONFIGURE_DEPENDS crowd/*.c)
add_library(play_crowd STATIC ${sources})
target_link_libraries(play_crowd PUBLIC crowd_rules window)
treering_warn(play_crowd)

add_executable(treering_crowd crowd_main.c)
set_target_properties(treering_crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(treering_crowd PRIVATE play_crowd)
treering_warn(treering_crowd)
