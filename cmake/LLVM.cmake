# Finds LLVM through llvm-config, since LLVM's own CMake package needs C++ and many libraries that lazix does not use.
# Sets llvm_include_directory, llvm_archives (empty with LAZIX_SHARED_LLVM) and llvm_system_libraries.

set(llvm_advice "lazix needs LLVM 19 or later. Install llvm-19-dev, libzstd-dev and zlib1g-dev (Debian, Ubuntu) or \
llvm-devel and llvm-static (Fedora), or name your own with -DLAZIX_LLVM_CONFIG=/path/to/llvm-config.")

find_program(LAZIX_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config-23
                                     llvm-config DOC "The llvm-config of the LLVM to build with")

function(ask_llvm result)
    execute_process(COMMAND ${LAZIX_LLVM_CONFIG} ${ARGN} RESULT_VARIABLE failed OUTPUT_VARIABLE answer)
    if(failed)
        unset(LAZIX_LLVM_CONFIG CACHE)
        message(FATAL_ERROR "${llvm_advice}")
    endif()
    separate_arguments(answer UNIX_COMMAND "${answer}")
    set(${result} ${answer} PARENT_SCOPE)
endfunction()

ask_llvm(llvm_version --version)
ask_llvm(llvm_include_directory --includedir)
if(llvm_version VERSION_LESS 19 OR NOT EXISTS ${llvm_include_directory}/llvm-c/LLJIT.h)
    unset(LAZIX_LLVM_CONFIG CACHE) # so that the next run looks again
    message(FATAL_ERROR "${llvm_advice}")
endif()
message(STATUS "Using LLVM ${llvm_version}")

if(LAZIX_SHARED_LLVM)
    set(llvm_archives "")
    ask_llvm(llvm_system_libraries --link-shared --libfiles)
else()
    set(llvm_components orcjit passes irreader linker bitwriter object x86 aarch64 nvptx)
    ask_llvm(llvm_archives --link-static --libfiles ${llvm_components})
    ask_llvm(llvm_system_libraries --link-static --system-libs ${llvm_components})
    # llvm-config lists what any part of LLVM needs. These serve parts that lazix does not link.
    list(FILTER llvm_system_libraries EXCLUDE REGEX "z3|xml2")
endif()
