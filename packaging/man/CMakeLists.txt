# Each page is its source, with the line @REFERENCE@ replaced by what the program's own tables say.
find_program(SCDOC scdoc REQUIRED)
find_program(GZIP gzip REQUIRED)

add_executable(settings_as_scdoc settings_as_scdoc.c)
target_link_libraries(settings_as_scdoc PRIVATE clrwatch_daemon)

function(man_page name section program)
    set(page ${name}.${section})
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${page}.scd)
    add_custom_command(OUTPUT ${page}.gz
        COMMAND ${ARGN} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}> > ${page}.reference
        COMMAND sed -e "/^@REFERENCE@/{r ${page}.reference" -e "d}" ${source} > ${page}.whole
        COMMAND ${SCDOC} < ${page}.whole > ${page}
        COMMAND ${GZIP} -9nf ${page}
        DEPENDS ${program} ${source} ${ARGN}
        VERBATIM)
    add_custom_target(${page}.man ALL DEPENDS ${page}.gz)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

man_page(clrwatch 1 clrwatch-main ${CMAKE_CURRENT_SOURCE_DIR}/commands-as-scdoc)
man_page(clrwatch.conf 5 settings_as_scdoc)
