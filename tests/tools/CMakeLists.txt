# What options_test.c needs beyond the other suites.
add_library(tools_solo MODULE solo.c)
set_target_properties(tools_solo PROPERTIES PREFIX "" OUTPUT_NAME solo)
target_link_libraries(tools_solo PRIVATE treering::shared)
add_dependencies(tools_options_test tools_solo)
target_compile_definitions(tools_options_test PRIVATE
  SOLO_GAME="$<TARGET_FILE:tools_solo>" PROJECT_VERSION="${PROJECT_VERSION}")
