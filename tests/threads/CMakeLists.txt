# A plain program, since Criterion crashes under ThreadSanitizer.
find_package(Threads REQUIRED)
add_executable(threads main.c ../support/feature_game.c ../support/heap.c ../support/machine.c
                       ../support/machine_group.c)
target_include_directories(threads PRIVATE ..)
target_compile_definitions(threads PRIVATE _POSIX_C_SOURCE=200809L TEST_WITHOUT_CRITERION)
target_compile_options(threads PRIVATE -Wall)
target_link_libraries(threads PRIVATE treering Threads::Threads)
treering_test(threads threads)

if(TREERING_THREADS)
  file(GLOB entity_game CONFIGURE_DEPENDS ../model/entity_*.c)
  add_executable(threads_entities entities.c ${entity_game} ../support/expect.c ../support/presenter.c
                                  ../frozen/quarry.c)
  target_include_directories(threads_entities PRIVATE .. ${PROJECT_SOURCE_DIR})
  target_compile_definitions(threads_entities PRIVATE TEST_WITHOUT_CRITERION)
  target_compile_options(threads_entities PRIVATE -Wall)
  target_link_libraries(threads_entities PRIVATE treering)
  treering_test(threads_entities threads_entities)
endif()

# It links to no treering, which could then not be unloaded.
add_executable(unload unload.c)
set_target_properties(unload PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(unload PRIVATE ..)
target_compile_definitions(unload PRIVATE TEST_WITHOUT_CRITERION)
target_compile_options(unload PRIVATE -Wall)
target_link_libraries(unload PRIVATE treering_interface ${CMAKE_DL_LIBS})
add_dependencies(unload treering_shared)
if(TARGET treering_ice)
  add_dependencies(unload treering_ice)
  set(ice_library $<TARGET_FILE:treering_ice>)
endif()
treering_test(net/unload unload $<TARGET_FILE:treering_shared> ${ice_library})
