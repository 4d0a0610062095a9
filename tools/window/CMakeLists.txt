file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(window STATIC ${sources})
target_link_libraries(window PUBLIC tools_common treering PkgConfig::SDL2 m)
treering_warn(window)
