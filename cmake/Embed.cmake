# Adds what src/base/embedded.h declares to lazix_objects.

set(embedded ${PROJECT_BINARY_DIR}/embedded)
file(MAKE_DIRECTORY ${embedded})
file(GLOB_RECURSE identity_sources CONFIGURE_DEPENDS src/* include/*)
file(GLOB runtime_files CONFIGURE_DEPENDS src/runtime/* src/base/message.[ch] src/ir/type.[ch] include/lazix/array.h)
set(runtime_sources ${runtime_files})
list(FILTER runtime_sources INCLUDE REGEX "\\.c$")

function(embed name file)
    add_custom_command(
        OUTPUT ${embedded}/${name}.c
        COMMAND ${CMAKE_COMMAND} -Dname=${name} -Dinput=${file} -Doutput=${embedded}/${name}.c -P
                ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake
        DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake
        VERBATIM)
    target_sources(lazix_objects PRIVATE ${embedded}/${name}.c)
endfunction()

# The runtime that goes into compiled libraries. It takes none of this build's flags, since those might tie it to this
# processor or to a sanitizer. Its few global symbols are weak, so that two libraries in one program share one copy.
function(embed_runtime architecture compiler objcopy)
    if(NOT compiler OR NOT objcopy)
        message(STATUS "Without ${architecture}-linux-gnu-gcc, this build will not compile libraries for ${architecture}")
        embed(runtime_${architecture} "")
        return()
    endif()
    set(objects "")
    foreach(source ${runtime_sources})
        file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
        string(MAKE_C_IDENTIFIER ${name} name)
        set(object ${embedded}/${architecture}-${name}.o)
        get_source_file_property(options ${source} COMPILE_OPTIONS)
        string(REPLACE NOTFOUND "" options "${options}")
        add_custom_command(
            OUTPUT ${object}
            COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${compiler} -std=gnu17 -O2 ${options} -fPIC -fvisibility=hidden
                    -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -c ${source} -o ${object}
            DEPENDS ${runtime_files}
            VERBATIM)
        list(APPEND objects ${object})
    endforeach()
    set(merged ${embedded}/${architecture}.o)
    add_custom_command(
        OUTPUT ${merged}
        COMMAND ${compiler} -r -nostdlib ${objects} -o ${merged}
        COMMAND ${objcopy} --wildcard --keep-global-symbol=lazix_abi* --weaken-symbol=lazix_abi*
                --remove-section=.llvm_addrsig ${merged}
        DEPENDS ${objects}
        VERBATIM)
    embed(runtime_${architecture} ${merged})
endfunction()

# These leave vectorising to the compiler. With sanitizers, their unrolled networks would take minutes to optimise.
set(sort_optimization -O3)
if(LAZIX_SANITIZE)
    set(sort_optimization -O0)
endif()
set_source_files_properties(src/runtime/sort_avx2.c src/runtime/sort_avx512.c src/runtime/sort_portable.c
                            PROPERTIES COMPILE_OPTIONS ${sort_optimization})

foreach(architecture x86_64 aarch64)
    if(architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
        embed_runtime(${architecture} ${CMAKE_C_COMPILER} ${CMAKE_OBJCOPY})
    else()
        find_program(LAZIX_CC_${architecture} ${architecture}-linux-gnu-gcc)
        find_program(LAZIX_OBJCOPY_${architecture} ${architecture}-linux-gnu-objcopy)
        embed_runtime(${architecture} ${LAZIX_CC_${architecture}} ${LAZIX_OBJCOPY_${architecture}})
    endif()
endforeach()

find_file(LAZIX_LIBDEVICE libdevice.10.bc HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda /usr/lib/cuda /opt/cuda
          PATH_SUFFIXES nvvm/libdevice DOC "The CUDA toolkit's mathematical functions")
if(LAZIX_LIBDEVICE)
    embed(libdevice ${LAZIX_LIBDEVICE})
else()
    message(STATUS "Without the CUDA toolkit's libdevice, this build will refuse pow, tan and the like on a GPU")
    embed(libdevice "")
endif()
embed(array_header ${PROJECT_SOURCE_DIR}/include/lazix/array.h)

add_custom_command(
    OUTPUT ${embedded}/build_identity.c
    COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR} -Dllvm_config=${LAZIX_LLVM_CONFIG}
            -Doutput=${embedded}/build_identity.c -P ${PROJECT_SOURCE_DIR}/cmake/write_identity.cmake
    DEPENDS ${identity_sources} ${LAZIX_LLVM_CONFIG} ${PROJECT_SOURCE_DIR}/cmake/write_identity.cmake
    VERBATIM)
target_sources(lazix_objects PRIVATE ${embedded}/build_identity.c)
