# The rules, which the game library, the window and the benchmarks share.
add_library(crowd_rules STATIC bot.c enemies.c game.c players.c walls.c)
set_target_properties(crowd_rules PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(crowd_rules PUBLIC ..)
target_link_libraries(crowd_rules PUBLIC treering_interface)
treering_warn(crowd_rules)

# crowd.so and crowd_walls.so, for `treering --game`.
foreach(name crowd crowd_walls)
  add_library(${name}_library MODULE entry.c)
  set_target_properties(${name}_library PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_link_libraries(${name}_library PRIVATE crowd_rules treering::shared)
  treering_warn(${name}_library)
endforeach()
target_compile_definitions(crowd_library PRIVATE CROWD_GAME=crowd_game)
target_compile_options(crowd_walls_library PRIVATE "-DCROWD_GAME=crowd_walls_game()")
