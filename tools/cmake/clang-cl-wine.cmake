# A toolchain file for clang in its MSVC mode, with Wine's headers and import libraries in place of Microsoft's. It
# takes the same branches of the sources and of the CMake files as MSVC does.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
execute_process(COMMAND clang -print-prog-name=clang-cl OUTPUT_VARIABLE CMAKE_C_COMPILER
  OUTPUT_STRIP_TRAILING_WHITESPACE)

set(wine_headers /usr/include/wine/wine)
set(wine_libraries /usr/lib/x86_64-linux-gnu/wine/x86_64-windows)
# Wine's libraries have no stack cookies, and its winnt.h defines a function that clang has built in.
set(CMAKE_C_FLAGS_INIT "/GS- /Zl -D_UCRT -D_InterlockedCompareExchange128=wine_compare_exchange_128 \
/imsvc${wine_headers}/msvcrt /imsvc${wine_headers}/windows")
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
set(link_flags "/MANIFEST:NO /LIBPATH:${CMAKE_BINARY_DIR}/wine ucrtbase.lib winecrt0.lib kernel32.lib ntdll.lib")
set(CMAKE_EXE_LINKER_FLAGS_INIT "/ENTRY:mainCRTStartup ${link_flags}")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "/ENTRY:DllMainCRTStartup ${link_flags}")
set(CMAKE_C_STANDARD_LIBRARIES "" CACHE STRING "")
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/wine)
foreach(name ucrtbase winecrt0 kernel32 ntdll ws2_32)
  file(CREATE_LINK ${wine_libraries}/lib${name}.a ${CMAKE_BINARY_DIR}/wine/${name}.lib SYMBOLIC)
endforeach()
