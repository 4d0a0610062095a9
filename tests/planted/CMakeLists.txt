# One loadable game for each of the bugs in planted.c.
add_library(planted_rules OBJECT planted.c)
set_target_properties(planted_rules PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(planted_rules PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(planted_rules PUBLIC treering::shared)

foreach(bug none static rand clock minutes seconds uninitialized uninitialized_update uninitialized_start
            address static_address stack_address world_struct kept_pointer kept_from_start kept_from_system
            const_pointer hostile_names crash crash_in_rollback crash_in_start crash_in_entry exit hang failed_step)
  add_library(planted_${bug} MODULE entry.c)
  set_target_properties(planted_${bug} PROPERTIES PREFIX "" OUTPUT_NAME ${bug})
  target_compile_definitions(planted_${bug} PRIVATE PLANTED_BUG="${bug}")
  target_link_libraries(planted_${bug} PRIVATE planted_rules)
  add_dependencies(test_support planted_${bug})
endforeach()
add_dependencies(test_support treering_cli)
target_link_libraries(test_support PUBLIC ${CMAKE_DL_LIBS})
