# What examples/play uses too. Whoever links to it chooses between the static library and the shared one.
set(parts conditions destinations endpoint enquirer games key memory_network options output player process real_time
  recording replays)
list(TRANSFORM parts REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/cli/\\0.c")
add_library(cli_parts STATIC ${parts})
target_include_directories(cli_parts PUBLIC cli)
target_compile_definitions(cli_parts PUBLIC _XOPEN_SOURCE=700)
target_link_libraries(cli_parts PUBLIC arena PkgConfig::JANSSON PRIVATE ${CMAKE_DL_LIBS})
treering_warn(cli_parts)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
list(REMOVE_ITEM sources ${parts})
add_executable(treering_cli ${sources})
set_target_properties(treering_cli PROPERTIES OUTPUT_NAME treering RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The shared library, so that a loaded game and the command run on the same one.
target_link_libraries(treering_cli PRIVATE cli_parts treering::shared)
treering_warn(treering_cli)
