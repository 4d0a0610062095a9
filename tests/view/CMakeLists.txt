# The game that the tests of `treering view` and of `dump`'s filters use, and the program that records it.
add_library(view_odd MODULE odd.c)
set_target_properties(view_odd PROPERTIES PREFIX "" OUTPUT_NAME odd)
target_link_libraries(view_odd PRIVATE treering::shared)
add_executable(view_record record.c odd.c)
target_link_libraries(view_record PRIVATE treering::shared)
add_dependencies(view_record view_odd treering_cli planted_world_struct planted_none planted_crash planted_hang)

treering_test(view/dump ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/dump_test.py ${PROJECT_BINARY_DIR})
if(MICROHTTPD_FOUND)
  treering_test(view/server ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/server_test.py ${PROJECT_BINARY_DIR})
endif()
