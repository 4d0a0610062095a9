pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# The harness, the crowd's two sides and the network of datagrams, which tests use too.
set(shared_sources bench.c crowd_flat.c crowd_play.c datagram_network.c)
add_library(bench_crowd STATIC ${shared_sources})
target_compile_definitions(bench_crowd PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(bench_crowd PUBLIC crowd_rules treering PkgConfig::XXHASH)
treering_warn(bench_crowd)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${shared_sources})
add_executable(treering_bench ${sources})
set_target_properties(treering_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(treering_bench PRIVATE arena bench_crowd PkgConfig::JANSSON m)
# Without errno, the baseline's `sqrt` is one instruction.
set_source_files_properties(math.c PROPERTIES COMPILE_OPTIONS -fno-math-errno)
treering_warn(treering_bench)

# The baseline gets the library's fastest XXH3.
include(CheckLibraryExists)
check_library_exists(xxhash XXH3_64bits_dispatch "" TREERING_XXHASH_DISPATCHES)
if(TREERING_XXHASH_DISPATCHES)
  target_compile_definitions(bench_crowd PUBLIC BENCH_XXH3_DISPATCH)
endif()

if(TARGET jolt_physics)
  enable_language(CXX)
  target_link_libraries(treering_bench PRIVATE jolt_physics)
  set_source_files_properties(foreign.c PROPERTIES COMPILE_DEFINITIONS BENCH_JOLT)
endif()

# tools/run may put EnTT in build/entt at any time, and the glob makes CMake notice.
file(GLOB fetched_entt CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/build/entt/lib/EnTT/cmake)
find_package(EnTT 3.13 CONFIG QUIET HINTS ${fetched_entt})
if(EnTT_FOUND)
  enable_language(CXX)
  target_sources(treering_bench PRIVATE store_entt.cpp)
  target_link_libraries(treering_bench PRIVATE EnTT::EnTT)
  set_target_properties(treering_bench PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
  set_source_files_properties(store_none.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

find_package(box2d 2.4 CONFIG QUIET)
if(box2d_FOUND)
  enable_language(CXX)
  target_sources(treering_bench PRIVATE bodies_box2d.cpp)
  target_link_libraries(treering_bench PRIVATE box2d::box2d)
  set_source_files_properties(bodies_none.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

# The viewer's cases run the command, with each game as a library.
add_library(bench_herd MODULE view_game.c)
set_target_properties(bench_herd PROPERTIES PREFIX "" OUTPUT_NAME herd)
target_link_libraries(bench_herd PRIVATE treering::shared)
add_dependencies(treering_bench treering_cli bench_herd crowd_library)
target_compile_definitions(treering_bench PRIVATE BENCH_HAS_VIEWER=$<BOOL:${MICROHTTPD_FOUND}>
  BENCH_COMMAND="$<TARGET_FILE:treering_cli>" BENCH_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  BENCH_HERD_GAME="$<TARGET_FILE:bench_herd>" BENCH_CROWD_GAME="$<TARGET_FILE:crowd_library>")

# The harness and the C side of csharp-frame, for its .NET program to load.
add_library(bench_frame MODULE bench.c flat.c forest.c kind.c workload.c)
target_compile_definitions(bench_frame PRIVATE $<TARGET_PROPERTY:bench_crowd,INTERFACE_COMPILE_DEFINITIONS>)
target_link_libraries(bench_frame PRIVATE treering::shared PkgConfig::XXHASH)
# As in a program, so that the C side's own calls are direct.
target_compile_options(bench_frame PRIVATE -fno-semantic-interposition)
set_source_files_properties(csharp.c PROPERTIES
  COMPILE_DEFINITIONS BENCH_CSHARP_TOOL="${PROJECT_SOURCE_DIR}/tools/csharp")
