# What the command and the window share. Whoever links to it chooses between the static library and the shared one.
file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(tools_common STATIC ${sources})
target_include_directories(tools_common PUBLIC .)
target_compile_definitions(tools_common PUBLIC _XOPEN_SOURCE=700)
target_link_libraries(tools_common PUBLIC treering_interface)
treering_warn(tools_common)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/(view/[^/]*|meet/(room|via|via_none)\\.c)$")
add_executable(treering_cli ${sources})
set_target_properties(treering_cli PROPERTIES OUTPUT_NAME treering RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The shared library, so that a loaded game and the command run on the same one.
target_link_libraries(treering_cli PRIVATE tools_common arena treering::shared PkgConfig::JANSSON ${CMAKE_DL_LIBS})
treering_warn(treering_cli)

if(TARGET treering_ice AND TREERING_SODIUM)
  target_sources(treering_cli PRIVATE cli/meet/room.c cli/meet/via.c)
  target_include_directories(treering_cli SYSTEM PRIVATE ${TREERING_sodium_DIR})
  target_link_libraries(treering_cli PRIVATE treering::ice ${TREERING_sodium_LIBRARY})
else()
  message(STATUS "Without libnice and libsodium, the command is built without --via")
  target_sources(treering_cli PRIVATE cli/meet/via_none.c)
endif()

pkg_check_modules(MICROHTTPD IMPORTED_TARGET libmicrohttpd>=0.9.73)
if(MICROHTTPD_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS cli/view/*.c)
  list(FILTER sources EXCLUDE REGEX /view_none.c$)
  file(GLOB page CONFIGURE_DEPENDS cli/view/page/*)
  list(FILTER page INCLUDE REGEX "\\.(html|css|mjs)$")
  add_custom_command(OUTPUT page_files.c DEPENDS cli/view/embed.cmake ${page} VERBATIM COMMENT "Embedding the page"
    COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=page_files.c
      -P ${CMAKE_CURRENT_SOURCE_DIR}/cli/view/embed.cmake)
  target_sources(treering_cli PRIVATE ${sources} page_files.c)
  target_link_libraries(treering_cli PRIVATE PkgConfig::MICROHTTPD)
else()
  message(STATUS "Without libmicrohttpd, the command is built without `treering view`")
  target_sources(treering_cli PRIVATE cli/view/view_none.c)
endif()

if(PROJECT_IS_TOP_LEVEL)
  # SDL_RenderGeometry came with 2.0.18.
  pkg_check_modules(SDL2 IMPORTED_TARGET sdl2>=2.0.18)
  if(SDL2_FOUND)
    add_subdirectory(window)
    add_subdirectory(play)
  endif()
endif()
