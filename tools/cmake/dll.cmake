# treering_export(TARGET HEADER...): on Windows, has the DLL export the functions that those headers mark with TR_API.
# A module-definition file does that, and not dllexport, so that the same objects and headers serve the static library.
function(treering_export target)
  if(NOT WIN32)
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(names)
  foreach(header ${ARGN})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nTR_API [^(;]*\\(" declarations "${text}")
    list(APPEND names ${declarations})
  endforeach()
  list(TRANSFORM names REPLACE "^.*[ *\n]([a-z0-9_]+)\\($" "\\1")
  # A game's own library defines these.
  list(FILTER names EXCLUDE REGEX "^tr_game_entry")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${target}.def CONTENT "EXPORTS\n${names}\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
  # The DLL has one name with every compiler. With MSVC, its import library must not take the static library's.
  set_target_properties(${target} PROPERTIES PREFIX "")
  if(MSVC)
    set_target_properties(${target} PROPERTIES IMPORT_SUFFIX .dll.lib)
  else()
    # Otherwise a game would have to ship MinGW's runtime too.
    target_link_options(${target} PRIVATE -static-libgcc)
  endif()
endfunction()
