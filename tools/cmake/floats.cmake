# Sets treering_float_flags to what makes each float operation round once, to its own type, on this target. The library
# passes them on to whatever links to it, since float fields would otherwise differ between machines.
include(CheckSymbolExists)

if(MSVC)
  # /fp:strict would refuse TR_FIX(0.5) in a static initializer. /fp:precise fuses no operations, except in clang-cl and
  # before Visual Studio 2022.
  set(treering_float_flags /fp:precise)
  if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    list(APPEND treering_float_flags /clang:-ffp-contract=off)
  elseif(MSVC_VERSION LESS 1930)
    message(FATAL_ERROR "treering needs Visual Studio 2022 or later, since earlier ones may fuse float operations")
  endif()
  return()
endif()

# A fused multiply-add rounds once for two operations.
set(treering_float_flags -ffp-contract=off)

# The compiler is asked, and not the processor's name, so that -m32 counts too.
check_symbol_exists(__i386__ "" TREERING_TARGETS_I386)
check_symbol_exists(__s390__ "" TREERING_TARGETS_S390)
if(TREERING_TARGETS_I386)
  # The x87 unit computes with 80 bits.
  list(APPEND treering_float_flags -msse2 -mfpmath=sse)
elseif(TREERING_TARGETS_S390 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # With -std=c17, GCC would compute floats as doubles.
  list(APPEND treering_float_flags -fexcess-precision=fast)
endif()
