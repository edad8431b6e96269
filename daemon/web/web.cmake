# Builds the page, its chart library and two pages of the manual into the program.
find_program(LOWDOWN lowdown REQUIRED)
find_file(DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)

file(GLOB_RECURSE web_files CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js)
list(APPEND web_files ${DYGRAPHS})
foreach(page runbook.md findings.md)
    add_custom_command(OUTPUT ${page} DEPENDS ${PROJECT_SOURCE_DIR}/docs/${page}
                       COMMAND ${LOWDOWN} -o ${page} ${PROJECT_SOURCE_DIR}/docs/${page})
    list(APPEND web_files ${CMAKE_CURRENT_BINARY_DIR}/${page})
endforeach()

set(list "#define WEB_FILES(X)")
foreach(path IN LISTS web_files)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR}/web/page ${path})
    if(name MATCHES "^\\.\\./")
        get_filename_component(name ${path} NAME)
    endif()
    string(MAKE_C_IDENTIFIER ${name} symbol)
    string(APPEND list " \\\n    X(web_${symbol}, \"${name}\", \"${path}\")")
endforeach()
file(CONFIGURE OUTPUT web_files.h CONTENT "${list}\n")
set_property(SOURCE web/web.c PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
clrwatch_embed(web/web.c ${web_files})
