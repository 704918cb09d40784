# find_package(lazix) gives the libraries lazix::lazix and lazix::static, the executable lazix::command, and:
#
#   lazix_add_pipeline(TARGET FILE [OPTION...])
#
# This compiles FILE when the project is built, passing the options to `lazix compile`. It gives TARGET the header
# STEM.h and the static library. If there is no such target yet, it makes one for others to link.

include(${CMAKE_CURRENT_LIST_DIR}/lazixTargets.cmake)

function(lazix_add_pipeline target file)
    get_filename_component(source "${file}" ABSOLUTE)
    get_filename_component(stem "${file}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "lazix_${target}_${stem}" step)
    set(directory "${CMAKE_CURRENT_BINARY_DIR}/${step}")
    set(outputs "${directory}/lib${stem}.a" "${directory}/${stem}.h")
    add_custom_command(OUTPUT ${outputs} COMMAND lazix::command compile "${source}" -o "${directory}" ${ARGN}
                       DEPENDS "${source}" lazix::command COMMENT "Compiling ${file}" VERBATIM)
    add_custom_target(${step} DEPENDS ${outputs})

    add_library(${step}_library STATIC IMPORTED GLOBAL)
    file(MAKE_DIRECTORY "${directory}") # an imported target's include folder must exist already
    set_target_properties(${step}_library PROPERTIES IMPORTED_LOCATION "${directory}/lib${stem}.a"
                          INTERFACE_INCLUDE_DIRECTORIES "${directory}" INTERFACE_LINK_LIBRARIES m)
    add_dependencies(${step}_library ${step})

    if(NOT TARGET ${target})
        add_library(${target} INTERFACE)
    endif()
    # Properties, since target_link_libraries() would force its style of call on the target's other uses.
    get_target_property(type ${target} TYPE)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${step}_library)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${step}_library)
    endif()
endfunction()
