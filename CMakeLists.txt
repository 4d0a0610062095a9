cmake_minimum_required(VERSION 3.21)
project(treering VERSION 0.1.0 LANGUAGES C)

option(TREERING_TOOLS "Build the command, the examples and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TREERING_TESTS "Build the tests, which need the tools" ${TREERING_TOOLS})
option(TREERING_SHARED "Also build the shared library, which the tools need" ${TREERING_TOOLS})
option(TREERING_ZSTD "Compress keyframes and snapshot files" ON)
option(TREERING_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
include(tools/cmake/warnings.cmake)

# XXH3 is compiled in, so only its header is needed.
find_path(TREERING_XXHASH_DIR xxhash.h REQUIRED)

# One set of objects makes both libraries.
add_library(treering_objects OBJECT)
add_library(treering_interface INTERFACE)
set_target_properties(treering_objects PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ${TREERING_SHARED})
target_include_directories(treering_objects PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(treering_objects SYSTEM PRIVATE ${TREERING_XXHASH_DIR})
target_compile_definitions(treering_objects PRIVATE _POSIX_C_SOURCE=200809L _FILE_OFFSET_BITS=64)
target_compile_options(treering_objects PRIVATE $<$<BOOL:${TREERING_SHARED}>:-fno-semantic-interposition>)
target_link_libraries(treering_objects PRIVATE treering_interface)
treering_warn(treering_objects)
# A fused multiply-add rounds differently, so it would make float fields differ between machines.
target_compile_options(treering_interface INTERFACE -ffp-contract=off)

# treering_use(NAME HEADER): builds against a library that an option has switched on.

macro(treering_use name header)
  find_path(TREERING_${name}_DIR ${header} REQUIRED)
  find_library(TREERING_${name}_LIBRARY ${name} REQUIRED)
  target_include_directories(treering_objects SYSTEM PRIVATE ${TREERING_${name}_DIR})
  set_property(GLOBAL APPEND PROPERTY TREERING_DEPENDENCIES ${TREERING_${name}_LIBRARY})
endmacro()

add_subdirectory(sim)
add_subdirectory(snapshot)
add_subdirectory(net)

get_property(treering_dependencies GLOBAL PROPERTY TREERING_DEPENDENCIES)
add_library(treering STATIC $<TARGET_OBJECTS:treering_objects>)
add_library(treering::treering ALIAS treering)
target_link_libraries(treering PUBLIC treering_interface PRIVATE ${treering_dependencies})
if(TREERING_SHARED)
  add_library(treering_shared SHARED $<TARGET_OBJECTS:treering_objects>)
  add_library(treering::shared ALIAS treering_shared)
  set_target_properties(treering_shared PROPERTIES OUTPUT_NAME treering VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_link_libraries(treering_shared PUBLIC treering_interface PRIVATE ${treering_dependencies})
endif()

if(TREERING_TOOLS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
  add_subdirectory(examples)
  add_subdirectory(tools)
  add_subdirectory(bench)
endif()
if(TREERING_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
