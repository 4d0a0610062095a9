target_include_directories(treering_interface INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
target_sources(treering_objects PRIVATE ${sources})
