file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(treering_cli ${sources})
set_target_properties(treering_cli PROPERTIES OUTPUT_NAME treering RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(treering_cli PRIVATE _XOPEN_SOURCE=700)
# The shared library, so that a loaded game and the command run on the same one.
target_link_libraries(treering_cli PRIVATE arena treering::shared PkgConfig::JANSSON ${CMAKE_DL_LIBS})
treering_warn(treering_cli)
