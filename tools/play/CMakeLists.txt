# All but main.c is a library, which the tests drive.
file(GLOB sources CONFIGURE_DEPENDS arena/*.c)
add_library(play STATIC ${sources})
target_link_libraries(play PUBLIC arena window)
treering_warn(play)

add_executable(treering_play main.c)
set_target_properties(treering_play PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(treering_play PRIVATE play)
treering_warn(treering_play)

foreach(game crowd platformer)
  file(GLOB sources CONFIGURE_DEPENDS ${game}/*.c)
  add_library(play_${game} STATIC ${sources})
  target_link_libraries(play_${game} PUBLIC ${game}_rules window)
  treering_warn(play_${game})

  add_executable(treering_${game} ${game}_main.c)
  set_target_properties(treering_${game} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(treering_${game} PRIVATE play_${game})
  treering_warn(treering_${game})
endforeach()
