# What options_test.c needs beyond the other suites.
add_library(tools_solo MODULE solo.c)
set_target_properties(tools_solo PROPERTIES PREFIX "" OUTPUT_NAME solo)
target_link_libraries(tools_solo PRIVATE treering::shared)
add_dependencies(tools_options_test tools_solo)
target_compile_definitions(tools_options_test PRIVATE
  SOLO_GAME="$<TARGET_FILE:tools_solo>" PROJECT_VERSION="${PROJECT_VERSION}")

add_library(tools_tuned MODULE tuned.c)
target_link_libraries(tools_tuned PRIVATE treering::shared)
foreach(suite game_argument host)
  if(TARGET tools_${suite}_test)
    add_dependencies(tools_${suite}_test tools_tuned tools_solo treering_cli)
    target_compile_definitions(tools_${suite}_test PRIVATE
      TUNED_GAME="$<TARGET_FILE:tools_tuned>" SOLO_GAME="$<TARGET_FILE:tools_solo>")
  endif()
endforeach()

add_library(tools_patched MODULE patched_entry.c ../support/patched.c)
set_target_properties(tools_patched PROPERTIES PREFIX "" OUTPUT_NAME patched)
target_include_directories(tools_patched PRIVATE ..)
target_link_libraries(tools_patched PRIVATE treering::shared)
add_dependencies(tools_migrate_test tools_patched)
target_compile_definitions(tools_migrate_test PRIVATE PATCHED_GAME="$<TARGET_FILE:tools_patched>")

add_library(tools_herd MODULE herd.c)
target_compile_definitions(tools_herd PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(tools_herd PRIVATE treering::shared)
add_dependencies(tools_engine_test tools_herd treering_cli)
target_compile_definitions(tools_engine_test PRIVATE HERD_GAME="$<TARGET_FILE:tools_herd>"
  HAS_THREADS=$<BOOL:${TREERING_THREADS}> HAS_UDP=$<TARGET_EXISTS:tools_host_test>)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
treering_test(tools/layers_planted ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
if(TARGET tools_serve_test)
  foreach(suite Server Relay Options Adaptor)
    string(TOLOWER ${suite} name)
    treering_test(tools/fleet_${name} ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/fleet_test.py
      $<TARGET_FILE:treering_cli> ${suite})
  endforeach()
endif()
# The check finds the library's object files in compile_commands.json.
set_target_properties(treering_objects PROPERTIES EXPORT_COMPILE_COMMANDS ON)
treering_test(tools/layers ${PROJECT_SOURCE_DIR}/tools/layers
  --build ${CMAKE_BINARY_DIR} sim snapshot tools examples bench)
