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
# These are matched against whole paths, and the checkout may itself lie in a folder named build.
foreach(folder ${PROJECT_SOURCE_DIR}/.git ${PROJECT_SOURCE_DIR}/build ${PROJECT_BINARY_DIR})
  string(REGEX REPLACE "[][^$.*+?|()\\]" "\\\\\\0" pattern "${folder}")
  list(APPEND CPACK_SOURCE_IGNORE_FILES "^${pattern}(/|$)")
endforeach()
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
