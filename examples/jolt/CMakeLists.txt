# tools/run may put Jolt in build/jolt at any time, and the glob makes CMake notice.
file(GLOB fetched_jolt CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/build/jolt/lib/cmake/Jolt)
find_package(Jolt CONFIG QUIET HINTS ${fetched_jolt})
if(NOT Jolt_FOUND)
  return()
endif()
enable_language(CXX)

# Jolt's headers must see the definitions that its library was built with. A package of the Distribution build picks
# them by our build type instead, which would add a profiler, a debug renderer or assertions that its library lacks.
get_target_property(configurations Jolt::Jolt IMPORTED_CONFIGURATIONS)
if(configurations STREQUAL DISTRIBUTION)
  get_target_property(definitions Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
  string(GENEX_STRIP "${definitions}" definitions)
  set_target_properties(Jolt::Jolt PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${definitions};JPH_NO_DEBUG")
endif()

# The only file that sees Jolt. The benchmarks use it too.
add_library(jolt_physics STATIC physics.cpp)
set_target_properties(jolt_physics PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
target_include_directories(jolt_physics PUBLIC ..)
# Jolt's classes have no type information to derive from.
target_compile_options(jolt_physics PRIVATE -fno-rtti)
target_link_libraries(jolt_physics PRIVATE Jolt::Jolt treering_interface)

add_library(crates_rules OBJECT game.c)
set_target_properties(crates_rules PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(crates_rules PUBLIC jolt_physics PRIVATE treering_interface)

# crates.so, for `treering --game`.
add_library(crates_library MODULE entry.c)
set_target_properties(crates_library PROPERTIES PREFIX "" OUTPUT_NAME crates)
target_link_libraries(crates_library PRIVATE crates_rules treering::shared)

add_executable(crates main.c)
target_link_libraries(crates PRIVATE crates_rules treering::treering)

foreach(target jolt_physics crates_rules crates_library crates)
  treering_warn(${target})
endforeach()
