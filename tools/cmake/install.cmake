# What `cmake --install` installs. Every file finds the others by a relative path, so the prefix can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
get_property(dependency_names GLOBAL PROPERTY TREERING_DEPENDENCY_NAMES)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/treering)

set_target_properties(treering_interface PROPERTIES EXPORT_NAME headers)
install(TARGETS treering_interface treering EXPORT treering INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TREERING_SHARED)
  set_target_properties(treering_shared PROPERTIES EXPORT_NAME shared)
  install(TARGETS treering_shared EXPORT treering)
endif()
install(DIRECTORY sim/include/ snapshot/include/ net/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(FILES README.md TYPE DOC COMPONENT documents)
install(DIRECTORY docs TYPE DOC COMPONENT documents FILES_MATCHING PATTERN *.md PATTERN *.png)

# xxHash is compiled in, and its licence asks that binaries come with its notice. That is the header's first comment.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${TREERING_XXHASH_DIR}/xxhash.h)
file(READ ${TREERING_XXHASH_DIR}/xxhash.h notice LIMIT 8192)
string(FIND "${notice}" "*/" notice_end)
string(SUBSTRING "${notice}" 0 ${notice_end} notice)
if(NOT notice MATCHES "Copyright.*Redistribution")
  message(FATAL_ERROR "${TREERING_XXHASH_DIR}/xxhash.h does not begin with the notice that has to be installed")
endif()
string(REGEX REPLACE "(^/|\n )\\* ?" "\n" notice "${notice}")
file(WRITE ${PROJECT_BINARY_DIR}/xxhash-notice.txt "treering includes xxHash, under these terms.\n${notice}")
install(FILES ${PROJECT_BINARY_DIR}/xxhash-notice.txt TYPE DOC)

if(TREERING_TOOLS)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET treering_cli APPEND PROPERTY INSTALL_RPATH
    $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${bin_to_lib})
  install(TARGETS treering_cli)
endif()

install(EXPORT treering NAMESPACE treering:: FILE treering-targets.cmake DESTINATION ${package_dir})
configure_file(${CMAKE_CURRENT_LIST_DIR}/treering-config.cmake.in treering-config.cmake @ONLY)
write_basic_package_version_file(treering-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/treering-config.cmake ${PROJECT_BINARY_DIR}/treering-config-version.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM dependency_names PREPEND -l OUTPUT_VARIABLE dependency_flags)
list(JOIN dependency_flags " " dependency_flags)
# A user of the static library alone should not have to ask for --static.
if(TREERING_SHARED)
  set(private_flags " ${dependency_flags}")
else()
  set(public_flags " ${dependency_flags}")
endif()
list(JOIN treering_float_flags " " float_flags)
configure_file(${CMAKE_CURRENT_LIST_DIR}/treering.pc.in treering.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/treering.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
