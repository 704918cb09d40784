# liblazix.so and liblazix.a. Each holds its own LLVM, and shows a program only the lx_ symbols.

add_library(lazix_shared SHARED)
target_link_libraries(lazix_shared PRIVATE lazix_objects)
target_link_options(lazix_shared PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(lazix_shared PROPERTIES OUTPUT_NAME lazix EXPORT_NAME lazix VERSION ${PROJECT_VERSION}
                                              SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Visibility means nothing inside an archive, so the objects are merged into one whose other symbols are local.
add_custom_command(
    OUTPUT lazix.o
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o lazix.o $<TARGET_OBJECTS:lazix_objects> ${llvm_archives}
            ${LAZIX_PROTOBUF_C}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=lx_* --remove-section=.llvm_addrsig lazix.o
    DEPENDS lazix_objects $<TARGET_OBJECTS:lazix_objects>
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(lazix_static STATIC ${PROJECT_BINARY_DIR}/lazix.o)
target_link_libraries(lazix_static INTERFACE ${system_libraries})
target_link_options(lazix_static INTERFACE LINKER:--gc-sections)
set_target_properties(lazix_static PROPERTIES OUTPUT_NAME lazix EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library lazix_shared lazix_static)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
