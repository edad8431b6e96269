# The bridge is loaded into other people's processes: it links libc alone and is never built with a sanitizer,
# however the flag was given.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
foreach(flags CMAKE_C_FLAGS CMAKE_C_FLAGS_${build_type} CMAKE_SHARED_LINKER_FLAGS CMAKE_EXE_LINKER_FLAGS)
    string(REGEX REPLACE "-f(no-)?sanitize[^ ]*" "" ${flags} "${${flags}}")
endforeach()
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "-f(no-)?sanitize")
    set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

# For its headers only: the tracer is loaded at run time.
pkg_check_modules(LTTNG_UST REQUIRED lttng-ust>=2.13)

add_library(bridge SHARED
    call_table.c debug.c deliver.c entry.c image.c own_events.c pins.c providers.c room.c runtime_settings.c self.c
    sites.c tracer.c translate.c unsafe_events.c unlisted_sites.c validate.c verbose_gc.c ../common/origin.c)
target_include_directories(bridge SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
# Two structure types describe the same bytes in sites.c.
target_compile_options(bridge PRIVATE -fno-strict-aliasing -Wvla)
target_link_libraries(bridge PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: the runtime calls dlclose at exit, while the tracer still points into the bridge.
target_link_options(bridge PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-z,relro LINKER:-z,defs)
set_target_properties(bridge PROPERTIES OUTPUT_NAME lttng-ust-tracepoint C_VISIBILITY_PRESET hidden)

add_library(bridge_front SHARED front.c)
target_link_libraries(bridge_front PRIVATE bridge)
target_link_options(bridge_front PRIVATE LINKER:--no-as-needed)
set_target_properties(bridge_front PROPERTIES OUTPUT_NAME lttng-ust INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)

# A suffix instead of SOVERSION, which would add a liblttng-ust.so link that a linker could mistake for the real one.
set_target_properties(bridge bridge_front PROPERTIES
    SUFFIX .so.0 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS bridge bridge_front LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/clrwatch)

if(CLRWATCH_TESTS)
    add_subdirectory(${CMAKE_CURRENT_SOURCE_DIR}/../tests/bridge tests)
endif()
