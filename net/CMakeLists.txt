target_include_directories(treering PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
target_sources(treering PRIVATE ${sources})
