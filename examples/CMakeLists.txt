file(GLOB sources CONFIGURE_DEPENDS arena/*.c)
add_library(arena STATIC ${sources})
target_include_directories(arena PUBLIC arena)
target_link_libraries(arena PUBLIC treering_interface)
treering_warn(arena)

add_subdirectory(crowd)
add_subdirectory(fighter)
add_subdirectory(jolt)
add_subdirectory(platformer)

# tree.c becomes the program example_tree.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(example_${name} ${program})
  target_link_libraries(example_${name} PRIVATE treering)
  treering_warn(example_${name})
endforeach()
