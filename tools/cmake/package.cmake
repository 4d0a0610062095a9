# CPack: a Debian package of the install, and an archive of the source.
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The treering project")
set(CPACK_PACKAGE_DESCRIPTION "The libraries, their headers, and the treering command.")
set(CPACK_STRIP_FILES ON)

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What the static library links to.
get_property(packages GLOBAL PROPERTY TREERING_DEPENDENCY_NAMES)
list(TRANSFORM packages REPLACE .+ lib\\0-dev)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME treering-${PROJECT_VERSION})
configure_file(${CMAKE_CURRENT_LIST_DIR}/copy_sources.cmake.in copy_sources.cmake @ONLY)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
# CPack has no setting for a script that only the source archive runs, or for copying no folder at all.
file(APPEND ${PROJECT_BINARY_DIR}/CPackSourceConfig.cmake "
set(CPACK_INSTALLED_DIRECTORIES \"\")
set(CPACK_INSTALL_SCRIPTS [==[${PROJECT_BINARY_DIR}/copy_sources.cmake]==])
")
