pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET lttng-ctl libmicrohttpd gnutls libarchive libcurl zlib
                  libsystemd ncursesw)
find_library(EV_LIBRARY ev REQUIRED) # has no pkg-config file

file(RELATIVE_PATH bridge_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/clrwatch)

file(GLOB sources CONFIGURE_DEPENDS */*.c */*/*.c)
add_library(clrwatch_daemon STATIC ${sources})
target_include_directories(clrwatch_daemon PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(clrwatch_daemon PUBLIC CLRWATCH_VERSION="${PROJECT_VERSION}"
                           PRIVATE CLRWATCH_BRIDGE_FROM_BINDIR="${bridge_from_bindir}")
target_link_libraries(clrwatch_daemon PUBLIC clrwatch_common PkgConfig::LIBRARIES ${EV_LIBRARY})

# For a source that builds files into the program with EMBED(). The linker cannot optimise across its assembly.
function(clrwatch_embed source)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" COMPILE_OPTIONS -fno-lto)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS CLRWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()
clrwatch_embed(api/openapi.c ${CMAKE_CURRENT_SOURCE_DIR}/api/schemas.json
               ${CMAKE_CURRENT_SOURCE_DIR}/api/views/schemas.json)
include(web/web.cmake)

add_executable(clrwatch-main main.c)
add_executable(clrwatch front.c)
add_dependencies(clrwatch clrwatch-main)
foreach(program clrwatch clrwatch-main)
    target_link_libraries(${program} PRIVATE clrwatch_daemon)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_link_options(clrwatch PRIVATE LINKER:--as-needed)
install(TARGETS clrwatch)
install(TARGETS clrwatch-main DESTINATION ${CMAKE_INSTALL_BINDIR}/../libexec) # from where the bridge lies as from bin
