pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.14)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(clrwatch_common STATIC ${sources})
target_include_directories(clrwatch_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(clrwatch_common PUBLIC PkgConfig::JANSSON ${UNISTRING_LIBRARY} Threads::Threads m)
