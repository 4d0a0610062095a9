# A user's project, in the language LANGUAGE. It takes treering from the git repository at URL, or else as installed.
cmake_minimum_required(VERSION 3.21)
project(coins LANGUAGES ${LANGUAGE})
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set_source_files_properties(game.c main.c PROPERTIES LANGUAGE ${LANGUAGE})

if(URL)
  include(subproject.cmake)
else()
  find_package(treering ${VERSION} REQUIRED)
  add_library(coins_module MODULE game.c)
  target_link_libraries(coins_module PRIVATE treering::shared)
endif()

add_executable(coins main.c game.c)
target_link_libraries(coins PRIVATE treering::treering)
target_compile_options(coins PRIVATE -pedantic-errors)

if(TARGET treering::ice AND LANGUAGE STREQUAL C)
  add_executable(coins_online online.c game.c)
  target_link_libraries(coins_online PRIVATE treering::treering treering::ice)
endif()
