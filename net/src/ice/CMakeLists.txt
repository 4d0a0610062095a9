# NAT traversal is a library of its own, since libnice brings GLib and much else. It needs only the core's headers.
add_library(treering_ice SHARED agent.c ice.c link.c signals.c)
add_library(treering::ice ALIAS treering_ice)
set_target_properties(treering_ice PROPERTIES C_VISIBILITY_PRESET hidden EXPORT_NAME ice
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_definitions(treering_ice PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(treering_ice PUBLIC treering_interface PRIVATE PkgConfig::NICE)
treering_warn(treering_ice)
# GLib keeps libnice's types for the life of the process, so libnice must never be unloaded and loaded again.
target_link_options(treering_ice PRIVATE $<$<NOT:$<PLATFORM_ID:Darwin,Windows>>:LINKER:-z,nodelete>)
