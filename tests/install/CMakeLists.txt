# Each case of the script `run` is a test.
function(install_test name)
  treering_test(install/${name}
    ${CMAKE_CURRENT_SOURCE_DIR}/run ${name} ${PROJECT_BINARY_DIR} ${PROJECT_VERSION} ${ARGN})
  set_property(TEST install/${name} APPEND PROPERTY ENVIRONMENT
    CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR})
endfunction()

foreach(name symbols find_package cplusplus pkg_config command python notice untracked)
  install_test(${name})
endforeach()
foreach(name fetch_content build_testing)
  install_test(${name}
    -DTREERING_ZSTD=${TREERING_ZSTD} -DTREERING_UDP=${TREERING_UDP} -DTREERING_SODIUM=${TREERING_SODIUM})
endforeach()
if(TARGET net_ice_test)
  install_test(ice)
endif()
if(EXISTS /etc/debian_version)
  install_test(deb)
endif()

# So that the game gets the warnings, and clang-tidy its flags.
add_library(install_game OBJECT game/game.c game/main.c game/online.c)
target_link_libraries(install_game PRIVATE treering)
target_compile_options(install_game PRIVATE -Wall)
