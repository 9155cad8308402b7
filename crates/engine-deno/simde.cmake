# The QuickJS back end of deno_core builds a WebAssembly runtime, which clones the SIMDe headers
# unless it is told where they are. As CMAKE_TOOLCHAIN_FILE, this points it at the system's copy.
foreach(prefix /usr/include /usr/local/include)
  if(EXISTS "${prefix}/simde/simde-common.h")
    set(FETCHCONTENT_SOURCE_DIR_SIMDE "${prefix}" CACHE PATH "")
  endif()
endforeach()
