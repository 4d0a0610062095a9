# The rules, which the game library, the window and the benchmarks share.
add_library(crowd_rules STATIC bot.c enemies.c game.c players.c)
set_target_properties(crowd_rules PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(crowd_rules PUBLIC ..)
target_link_libraries(crowd_rules PUBLIC treering_interface)
treering_warn(crowd_rules)

# crowd.so, for `treering --game`.
add_library(crowd_library MODULE entry.c)
set_target_properties(crowd_library PROPERTIES PREFIX "" OUTPUT_NAME crowd)
target_link_libraries(crowd_library PRIVATE crowd_rules treering::shared)
treering_warn(crowd_library)
