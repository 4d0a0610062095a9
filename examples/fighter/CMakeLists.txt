# The rules are compiled once, for the game library and for the programs that play them.
add_library(fighter_rules OBJECT bot.c combat.c game.c rounds.c)
set_target_properties(fighter_rules PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(fighter_rules PRIVATE treering_interface)

# fighter.so, for `treering --game`.
add_library(fighter_library MODULE)
set_target_properties(fighter_library PROPERTIES PREFIX "" OUTPUT_NAME fighter)
target_link_libraries(fighter_library PRIVATE fighter_rules treering::shared)

add_library(fighter_duel STATIC duel.c)
target_link_libraries(fighter_duel PRIVATE fighter_rules PUBLIC treering::treering)

add_executable(fighter main.c screen.c)
target_link_libraries(fighter PRIVATE fighter_duel)

foreach(target fighter_rules fighter_duel fighter)
  treering_warn(${target})
endforeach()
