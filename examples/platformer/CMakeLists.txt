# The rules, which the game library, the window and the tests share.
add_library(platformer_rules STATIC bot.c enemies.c game.c level.c players.c)
set_target_properties(platformer_rules PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(platformer_rules PUBLIC ..)
target_link_libraries(platformer_rules PUBLIC treering_interface)
treering_warn(platformer_rules)

# platformer.so, for `treering --game`.
add_library(platformer_library MODULE entry.c)
set_target_properties(platformer_library PROPERTIES PREFIX "" OUTPUT_NAME platformer)
target_link_libraries(platformer_library PRIVATE platformer_rules treering::shared)
treering_warn(platformer_library)
